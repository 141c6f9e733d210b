// Command buyer pays on Solana for exactly what was asked, at most once for a
// request id, and refuses by naming the field and both values.
package main

import (
	"os"

	"github.com/pinbuy/pinbuy/internal/cli"
)

// stamp is the version that a release build sets with -ldflags -X.
var stamp string

func main() { os.Exit(cli.Run(stamp, os.Args[1:])) }
