package sandbox

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/text"
)

type properties = map[string]*jsonschema.Schema

// schemaOf returns the arguments that Gecko accepts for a tool.
func schemaOf(tool gecko.Tool) *jsonschema.Schema {
	str := func(description string, choices ...any) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "string", Description: description, Enum: choices}
	}
	var (
		network     = str("The network's label; mainnet if omitted.", "mainnet", "devnet", "testnet", "fork")
		rpcURL      = str("A node's URL. The sandbox never calls it.")
		transaction = str("The signed transaction, in base64.")
		binding     = str("The binding that prepare_purchase gave.")
		height      = &jsonschema.Schema{Type: "integer", Description: "The height after which the bytes expire."}
	)
	schema := &jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	switch tool {
	case gecko.ListStores:
		schema.Properties = properties{
			"store": str("Part of a store's name, in any case."), "product": str("Part of a product's name, in any case."),
			"network": network, "rpc_url": rpcURL,
		}
	case gecko.PreparePurchase:
		schema.Required = []string{"store", "product"}
		schema.Properties = properties{
			"store": str("The store's exact name."), "product": str("The product's exact name."),
			"buyer": str("The address that signs and pays."), "network": network, "rpc_url": rpcURL,
			"table": {Type: "integer", Minimum: new(0.0), Maximum: new(255.0)},
		}
	case gecko.VerifySigned:
		schema.Required = []string{"transaction", "binding"}
		schema.Properties = properties{
			"transaction": transaction, "binding": binding, "last_valid_block_height": height, "rpc_url": rpcURL,
			"binding_strength": str("How much the binding covers; exact if omitted.", string(gecko.Exact), string(gecko.Structural)),
		}
	case gecko.SubmitTransaction:
		schema.AdditionalProperties = nil // the one tool whose unknown arguments Gecko ignores
		schema.Required = []string{"transaction", "binding", "last_valid_block_height"}
		schema.Properties = properties{
			"transaction": transaction, "binding": binding, "last_valid_block_height": height, "rpc_url": rpcURL,
		}
	}
	return schema
}

// decode checks raw against the schema, then fills arguments from the text
// itself, so that no integer passes through a float.
func decode[Arguments any](schema *jsonschema.Schema, raw json.RawMessage) (Arguments, error) {
	var arguments Arguments
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return arguments, err
	}
	var loose map[string]any
	if err := json.Unmarshal(raw, &loose); err != nil {
		return arguments, err
	}
	if err := resolved.Validate(loose); err != nil {
		return arguments, err
	}
	err = text.Unmarshal(raw, &arguments)
	return arguments, err
}
