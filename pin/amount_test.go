package pin_test

import (
	"math"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/pin"
)

func TestParseAmount(t *testing.T) {
	for s, want := range map[string]uint64{
		"0": 0, "2": 2_000_000, "\t 2.5\r\n": 2_500_000, "2,5": 2_500_000, ".5": 500_000, "2.": 2_000_000, "1.005": 1_005_000,
		"0,125": 125_000, "1000,125": 1_000_125_000, "0.000001": 1, "1.50000000": 1_500_000,
		"9007199254.740993": 1<<53 + 1, "18446744073709.551615": math.MaxUint64,
	} {
		if got, err := pin.ParseAmount(s, 6); err != nil || got != want {
			t.Errorf("ParseAmount(%q) = %d, %v; want %d", s, got, err, want)
		}
	}
}

func TestRow55BadAmounts(t *testing.T) {
	for _, c := range []struct {
		s        string
		decimals uint8
		cause    string
	}{
		{"-1", 6, "negative"},
		{"1e3", 6, "plain decimal"},
		{"", 6, "plain decimal"},
		{".", 6, "plain decimal"},
		{"+1", 6, "plain decimal"},
		{"0x10", 6, "plain decimal"},
		{"1_000", 6, "plain decimal"},
		{"1 000", 6, "plain decimal"},
		{"1,000.50", 6, "plain decimal"},
		{"1.000,50", 6, "plain decimal"},
		{"1,000", 6, "write 1000 or 1.000"},
		{"0.0000001", 6, "6 decimals"},
		{"0.5", 0, "0 decimals"},
		{"18446744073709.551616", 6, "64 bits"},
		{"1", 255, "64 bits"},
	} {
		if got, err := pin.ParseAmount(c.s, c.decimals); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("ParseAmount(%q, %d) = %d, %v; want an error with %q", c.s, c.decimals, got, err, c.cause)
		}
	}
}

func TestFormatAmount(t *testing.T) {
	for _, c := range []struct {
		raw      uint64
		decimals uint8
		want     string
	}{
		{0, 6, "0"},
		{100, 0, "100"},
		{10_000_000, 6, "10"},
		{2_500_000, 6, "2.5"},
		{1, 6, "0.000001"},
		{math.MaxUint64, 6, "18446744073709.551615"},
		{1, 255, "0." + strings.Repeat("0", 254) + "1"},
	} {
		if got := pin.FormatAmount(c.raw, c.decimals); got != c.want {
			t.Errorf("FormatAmount(%d, %d) = %q, want %q", c.raw, c.decimals, got, c.want)
		}
	}
}
