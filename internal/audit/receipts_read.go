package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

const maxReceiptBytes = 64 << 10

// Most strings that are made up to look like a signature do not decode to one.
var errMadeUp = errors.New("no transaction can have its signature, which is not 64 bytes in base58")

// readSubmission reads one file as a receipt.
func readSubmission(path string) Submission {
	data, err := disk.ReadText(path, maxReceiptBytes)
	var says Document
	if err == nil {
		says, err = parseDocument(data)
	}
	if err != nil {
		return Submission{Path: path, Unusable: fmt.Errorf("it is no receipt: %w", err)}
	}
	return submissionOf(path, says)
}

// submissionOf reads a receipt that is in, or is part of, the file at path.
func submissionOf(path string, says Document) Submission {
	submission := Submission{Path: path}
	var err error
	// A transaction's signature alone is also in the class's fixtures.
	resembles := slices.ContainsFunc(usual, func(field string) bool { return field != "slot" && says[field] != "" })
	switch version := says["version"]; {
	case says.Text("signature") == "" || !resembles:
		err = errors.New("expected a JSON object with a signature, a store and a price_raw")
	case version != "" && !same(version, "1"):
		submission.Says = says
		submission.Unusable = fmt.Errorf("it has version %s, and this buyer reads version 1; update buyer", Value(version))
	default:
		submission.Says = says
		submission.Signature, err = parseSignature(says.Text("signature"))
		if errors.Is(err, text.ErrSignature) {
			submission.Unusable, err = errMadeUp, nil
		}
	}
	if err != nil {
		submission.Unusable = fmt.Errorf("it is no receipt: %w", err)
	}
	return submission
}

// parseSignature keeps a key in base58, which looks just like a signature, from
// the node and the output.
func parseSignature(typed string) (solana.Signature, error) {
	s, err := text.Signature(strings.TrimSpace(typed))
	switch {
	case err != nil || s.IsZero():
		return solana.Signature{}, text.ErrSignature
	case wallet.IsSecret(s[:]):
		return solana.Signature{}, errors.New("its signature is a secret key, which was sent nowhere")
	}
	return s, nil
}
