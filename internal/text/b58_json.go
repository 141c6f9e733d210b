package text

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/gagliardetto/solana-go"
)

// Unmarshal is json.Unmarshal for a T that holds solana-go's addresses, hashes
// or signatures, at any depth.
func Unmarshal[T any](data []byte, into *T) error {
	if err := CheckBase58(data, reflect.TypeFor[T]()); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// CheckBase58 names the first field of a document that would be decoded into an
// address, hash or signature of t and is none. After it, the standard decoder
// is safe. Any other fault is left for that decoder to report.
func CheckBase58(data []byte, t reflect.Type) error {
	if !json.Valid(data) { // which also bounds the nesting
		return json.Unmarshal(data, new(json.RawMessage))
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return checkValue(d, []reflect.Type{t}, "the value")
}

// checkValue reads one value that is bound for one of types. There are several
// when a key matches more than one field.
func checkValue(d *json.Decoder, types []reflect.Type, field string) error {
	if len(types) == 0 {
		return d.Decode(new(json.RawMessage))
	}
	token, err := d.Token()
	if s, ok := token.(string); ok {
		return checkString(s, types, field)
	} else if _, nested := token.(json.Delim); !nested {
		return err
	}
	for d.More() {
		var key string
		if token == json.Delim('{') {
			name, err := d.Token()
			if err != nil {
				return err
			}
			key, _ = name.(string)
		}
		inner, name := []reflect.Type(nil), field
		for _, t := range types {
			switch t = pointee(t); t.Kind() {
			case reflect.Map:
				if err := checkString(key, []reflect.Type{t.Key()}, "a key of "+field); err != nil {
					return err
				}
				inner = append(inner, t.Elem())
			case reflect.Slice, reflect.Array:
				inner = append(inner, t.Elem())
			case reflect.Struct:
				for _, f := range reflect.VisibleFields(t) {
					if tag, _, _ := strings.Cut(f.Tag.Get("json"), ","); strings.EqualFold(cmp.Or(tag, f.Name), key) {
						inner, name = append(inner, f.Type), `"`+cmp.Or(tag, key)+`"`
					}
				}
			default:
			}
		}
		if err := checkValue(d, inner, name); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}

func checkString(s string, types []reflect.Type, field string) (err error) {
	for _, t := range types {
		switch pointee(t) {
		case reflect.TypeFor[solana.PublicKey]():
			_, err = Address(s)
		case reflect.TypeFor[solana.Hash]():
			_, err = Hash(s)
		case reflect.TypeFor[solana.Signature]():
			_, err = Signature(s)
		case reflect.TypeFor[solana.Base58]():
			_, err = Transaction(s)
		}
		if err != nil {
			return fmt.Errorf("%s is %w", field, err)
		}
	}
	return nil
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}
