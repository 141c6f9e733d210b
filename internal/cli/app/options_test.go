package app

import (
	"reflect"
	"slices"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
)

// Options and buyer.Config meet by field name, so a misspelt one would be dropped in silence.
func TestEveryOptionReachesTheBuyer(t *testing.T) {
	onlyInTheFile := []string{"Faucet", "OwnerKeypair", "Commitment"}
	var a App
	for field, value := range reflect.ValueOf(&a.Flags).Elem().Fields() {
		switch {
		case slices.Contains(onlyInTheFile, field.Name):
		case value.Kind() == reflect.String:
			value.SetString(field.Name)
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		case value.Kind() == reflect.Array:
			value.Index(0).SetUint(1)
		case value.Kind() == reflect.Pointer:
			value.Set(reflect.New(field.Type.Elem()))
		default:
			value.SetUint(1)
		}
	}
	if got := config.Fill(config.Options{}, a.Configured(buyer.Config{})); got != a.Flags {
		t.Errorf("got %+v\nwant %+v", got, a.Flags)
	}
}
