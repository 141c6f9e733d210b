package program

import "github.com/gagliardetto/solana-go"

// RecordedSignature is the devnet purchase that the template replays. It is on
// the chain, and every copy of the template can write a receipt for it.
var RecordedSignature = solana.MustSignatureFromBase58("4yc7jA8LAjpZc3FXyMBbaeYqJMRQmr5Dmwmhj5Nos7ZrmTzuhftMa76UR6M3UwMLVLXWMXpaXAhhorMieUoXBZzf")
