// Package sharedtest gives tests the conformance data and recordings that are
// kept in a folder named shared, beside the checkout.
package sharedtest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/pinbuy/pinbuy/internal/text/b58"
)

// Path returns the path of a shared file or folder. Without the shared folder
// the test is skipped, or fails if PINBUY_REQUIRE_SHARED is set.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	_, source, _, _ := runtime.Caller(0)
	root := filepath.Join(filepath.Dir(source), "..", "..", "..", "..", "shared")
	if _, err := os.Stat(root); err != nil {
		if os.Getenv("PINBUY_REQUIRE_SHARED") != "" {
			tb.Fatalf("the shared data is required: %v", err)
		}
		tb.Skip("needs the conformance data in ../shared, beside the checkout")
	}
	return filepath.Join(root, filepath.FromSlash(name))
}

// JSON decodes a shared file.
func JSON[T any](tb testing.TB, name string) T {
	tb.Helper()
	var v T
	data, err := os.ReadFile(Path(tb, name))
	if err == nil {
		err = b58.Unmarshal(data, &v)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return v
}
