package text_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/pinbuy/pinbuy/internal/text"
)

func TestARemedyStaysApartFromItsCauseThroughWrapping(t *testing.T) {
	err := fmt.Errorf("read the menu: %w", text.WithRemedy(io.EOF, "name another node in --rpc"))
	if got := err.Error(); got != "read the menu: EOF; name another node in --rpc" {
		t.Errorf("the message is %q", got)
	}
	if cause, remedy := text.Explain(err); cause != "read the menu: EOF" || remedy != "name another node in --rpc" {
		t.Errorf("cause %q, remedy %q", cause, remedy)
	}
	if cause, remedy := text.Explain(io.EOF); cause != "EOF" || remedy != "" {
		t.Errorf("with no remedy: cause %q, remedy %q", cause, remedy)
	}
}
