// Package testkit gives tests the conformance data and recordings that are
// kept in a folder named shared, beside the checkout, and the faults that only tests inject.
package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pinbuy/pinbuy/internal/text"
)

// checkout is the folder of go.mod. It is found before any test changes folder.
var checkout = findCheckout()

func findCheckout() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// SharedPath returns the path of a shared file or folder. Without the shared folder
// the test is skipped, or fails if PINBUY_REQUIRE_SHARED is set.
func SharedPath(tb testing.TB, name string) string {
	tb.Helper()
	root := filepath.Join(filepath.Dir(checkout), "shared")
	if _, err := os.Stat(root); err != nil {
		if os.Getenv("PINBUY_REQUIRE_SHARED") != "" {
			tb.Fatalf("the shared data is required: %v", err)
		}
		tb.Skip("needs the conformance data in ../shared, beside the checkout")
	}
	return filepath.Join(root, filepath.FromSlash(name))
}

// SharedJSON decodes a shared file.
func SharedJSON[T any](tb testing.TB, name string) T {
	tb.Helper()
	var v T
	data, err := os.ReadFile(SharedPath(tb, name))
	if err == nil {
		err = text.Unmarshal(data, &v)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return v
}
