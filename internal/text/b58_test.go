package text_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/pinbuy/pinbuy/internal/text"
)

type embedded struct {
	Genesis solana.Hash `json:"genesis,omitzero"`
}

type document struct {
	embedded
	Mint   *solana.PublicKey
	Note   string                                 `json:"note"`
	Sent   []struct{ Signature solana.Signature } `json:"sent"`
	Totals map[solana.PublicKey]uint64            `json:"totals"`
	Owners map[string][1]solana.PublicKey         `json:"owners"`
}

// The library would take hours over the long value, so passing shows the bound.
func TestALongValueOrASecretIsRefusedAndNotRepeated(t *testing.T) {
	secret := solana.NewWallet().PrivateKey.String()
	for _, bad := range []string{strings.Repeat("z", 4<<20), strings.Repeat(`\u007a`, 1<<19), secret} {
		for form, want := range map[string]error{
			`{"mint":"%"}`: text.ErrAddress,
			`{"MINT":"%","mint":"11111111111111111111111111111111"}`: text.ErrAddress,
			`{"other":[{}],"genesis":"%"}`:                           text.ErrHash,
			`{"sent":[{},{"ſignature":"%zzz"}]}`:                     text.ErrSignature,
			`{"totals":{"%":1}}`:                                     text.ErrAddress,
			`{"owners":{"a":["%"]}}`:                                 text.ErrAddress,
		} {
			err := text.Unmarshal([]byte(strings.Replace(form, "%", bad, 1)), new(document))
			if !errors.Is(err, want) || strings.Contains(err.Error(), bad[:20]) {
				t.Errorf("%s: %.200v", form, err)
			}
		}
	}
	if _, err := text.Transaction(strings.Repeat("z", 4<<20)); err == nil {
		t.Error("a transaction of megabytes was decoded")
	}
}

func TestAGoodDocumentDecodesAsWithTheStandardDecoder(t *testing.T) {
	key := solana.NewWallet().PublicKey()
	want := document{
		embedded: embedded{solana.Hash(key)}, Mint: &key, Note: strings.Repeat("z", 5000),
		Totals: map[solana.PublicKey]uint64{key: 1 << 63}, Owners: map[string][1]solana.PublicKey{"a": {{}}},
	}
	data, _ := json.Marshal(want)
	var got document
	if err := text.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, ok := errors.AsType[*jsonv1.SyntaxError](text.Unmarshal(data[1:], &got)); !ok {
		t.Error("broken JSON is not a syntax error")
	}
}
