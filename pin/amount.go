package pin

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// ParseAmount reads whole tokens, such as "2.5" or "2,5", into the smallest
// unit of a mint. It never rounds: an amount that the mint cannot hold exactly
// is an error.
func ParseAmount(s string, decimals uint8) (uint64, error) {
	s = strings.TrimSpace(s)
	whole, fraction, _ := strings.Cut(strings.Replace(s, ",", ".", 1), ".")
	switch {
	case strings.HasPrefix(s, "-"):
		return 0, fmt.Errorf("amount %s is negative; write it like 2.5", text.Quote(s))
	case !isDigits(whole + fraction):
		return 0, fmt.Errorf("amount %s is not a plain decimal; write digits and at most one point, like 1000 or 2.5",
			text.Quote(s))
	case strings.Contains(s, ",") && len(fraction) == 3 && len(whole) <= 3 && strings.Trim(whole, "0") != "":
		// The two readings differ a thousandfold.
		return 0, fmt.Errorf("amount %s is ambiguous: the comma could mark thousands or decimals; write %s%s or %[2]s.%[3]s",
			text.Quote(s), whole, fraction)
	}
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > int(decimals) {
		return 0, fmt.Errorf("amount %s is finer than the token, which has %d decimals; drop the extra digits",
			text.Quote(s), decimals)
	}
	raw, err := strconv.ParseUint("0"+whole+fraction+strings.Repeat("0", int(decimals)-len(fraction)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("amount %s does not fit in 64 bits at %d decimals; give a smaller one", text.Quote(s),
			decimals)
	}
	return raw, nil
}

// FormatAmount writes a raw amount in whole tokens, exactly and without
// trailing zeros: 2500000 at six decimals is "2.5".
func FormatAmount(raw uint64, decimals uint8) string {
	digits := fmt.Sprintf("%0*d", int(decimals)+1, raw)
	point := len(digits) - int(decimals)
	return strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
}

// Tokens writes a raw amount with its noun, such as "1.5 tokens".
func Tokens(raw uint64, decimals uint8) string {
	amount := FormatAmount(raw, decimals)
	if amount == "1" {
		return "1 token"
	}
	return amount + " tokens"
}

// TokensAndRaw writes an amount in both of its units, such as "1.5 tokens (1500000 raw)".
func TokensAndRaw(raw uint64, decimals uint8) string {
	return fmt.Sprintf("%s (%d raw)", Tokens(raw, decimals), raw)
}

func isDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
