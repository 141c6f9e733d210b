package sandbox

import (
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

// fromHead makes a method of something that the newest block tells.
func fromHead(answer func(ledger.Block) any) func(*node, params) (any, error) {
	return func(n *node, p params) (any, error) {
		o, err := p.read()
		if err != nil {
			return nil, err
		}
		b, err := n.ledger.Head(o.Commitment.level())
		return answer(b), o.checkRead(b, err)
	}
}

func epochInfo(b ledger.Block) any {
	const slots = ledger.SlotsInEpoch
	return object{
		"absoluteSlot": b.Slot, "blockHeight": b.Height, "epoch": b.Slot / slots, "slotIndex": b.Slot % slots,
		"slotsInEpoch": slots,
	}
}

func blockhashOf(b ledger.Block) object {
	return object{"blockhash": b.Hash, "lastValidBlockHeight": b.LastValidHeight}
}

func (*node) version(params) (any, error) {
	return object{"solana-core": "0.0.0-sandbox", "feature-set": 0}, nil
}

func (n *node) blockhashValid(p params) (any, error) {
	var hash solana.Hash
	o, err := p.read(&hash)
	if err != nil {
		return nil, err
	}
	valid, b, err := n.ledger.BlockhashValid(o.Commitment.level(), hash)
	return at(b, valid), o.checkRead(b, err)
}

func (n *node) feeForMessage(p params) (any, error) {
	var text string
	o, err := p.read(&text)
	if err != nil {
		return nil, err
	}
	var m solana.Message
	err = m.UnmarshalBase64(text)
	if err == nil {
		err = m.Sanitize()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ledger.ErrMalformed, err)
	}
	var value *uint64
	valid, b, err := n.ledger.BlockhashValid(o.Commitment.level(), m.RecentBlockhash)
	if fee, unpriced := ledger.Fee(&m); valid && unpriced == nil {
		value = &fee
	}
	return at(b, value), o.checkRead(b, err)
}

func (*node) rent(p params) (any, error) {
	var size uint32
	if _, err := p.read(&size); err != nil {
		return nil, err
	}
	if size > ledger.MaxAccountSize {
		return nil, &RPCError{Code: codeRequest, Message: "Invalid request"}
	}
	return ledger.Rent(int(size)), nil
}

// advance seals empty blocks and returns the new height. No real node has it.
func (n *node) advance(p params) (any, error) {
	var blocks uint32
	if _, err := p.read(&blocks); err != nil {
		return nil, err
	}
	if err := n.ledger.Advance(uint64(blocks)); err != nil {
		return nil, err
	}
	return n.ledger.Height()
}

// advanceTime moves the chain's time on by some seconds, and returns it. No real node has it.
func (n *node) advanceTime(p params) (any, error) {
	var seconds uint32
	if _, err := p.read(&seconds); err != nil {
		return nil, err
	}
	if err := n.ledger.AdvanceTime(time.Duration(seconds) * time.Second); err != nil {
		return nil, err
	}
	b, err := n.ledger.Head(ledger.Confirmed)
	return b.Time.Unix(), err
}

func (n *node) requestAirdrop(p params) (any, error) {
	var to solana.PublicKey
	var lamports uint64
	if _, err := p.read(&to, &lamports); err != nil {
		return nil, err
	}
	return n.airdrop(to, lamports)
}
