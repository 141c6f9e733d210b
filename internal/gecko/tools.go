package gecko

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pinbuy/pinbuy/internal/remote"
)

// A Tool names one of Gecko's tools.
type Tool string

// The tools that a buyer uses.
const (
	ListStores        Tool = "list_stores"
	PreparePurchase   Tool = "prepare_purchase"
	VerifySigned      Tool = "verify_signed_transaction"
	SubmitTransaction Tool = "submit_transaction"
)

// Tools lists the tools that the endpoint serves.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	ctx, cancel := withLimits(ctx, c.options.Timeout)
	defer cancel()
	tools, err := remote.Retry(ctx, c.options.Backoff, worth, func() ([]Tool, error) {
		return use(ctx, c.sessions, func(s *mcp.ClientSession) (names []Tool, _ error) {
			for tool, err := range s.Tools(ctx, nil) {
				if err != nil {
					return nil, err
				}
				names = append(names, Tool(tool.Name))
			}
			return names, nil
		})
	})
	return tools, c.failed("tools/list", err)
}
