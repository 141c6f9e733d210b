// Command empty does nothing but import solana-go. Its run time is the least
// that any Go client of Solana pays to start.
package main

import _ "github.com/gagliardetto/solana-go"

func main() {}
