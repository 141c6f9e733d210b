package web

import (
	"errors"
	"slices"
)

// This file decides which of a payment's answers are kept. The whole goods end the
// matter. Until they come, one other answer is kept: the most useful so far.

// fromDisk hands over the goods that an earlier run kept, if there are any.
func (p *presentation) fromDisk() bool {
	goods, err := p.Bodies.open(p.state, goodsSlot, p.reply.Goods)
	if err != nil {
		if !errors.Is(err, ErrNoAnswer) {
			p.Lost = err
		}
		return false
	}
	p.reply.Code, p.reply.Goods = goods.Status, goods.digest
	if p.Seller == nil {
		_ = goods.Close()
	} else {
		p.handOver(goods.Answer)
	}
	return true
}

// recallOther finds the most useful answer of the earlier runs. That may be the part
// which a process was writing when it was killed.
func (p *presentation) recallOther() {
	if kept, err := p.Bodies.open(p.state, otherSlot, p.reply.Other); err == nil {
		p.recordOther(kept)
	}
	left, err := p.Bodies.open(p.state, arrivingSlot, "")
	if err != nil {
		return
	}
	if left.Kind == Goods && p.improves(left.Answer) && p.Bodies.move(p.state, arrivingSlot, otherSlot) == nil {
		p.recordOther(left)
	} else {
		_ = left.Close()
	}
}

func (p *presentation) recordOther(kept stored) {
	p.replaceOther(kept)
	p.recordReply(kept.Status, kept.digest)
}

func (p *presentation) recordReply(status int, otherDigest string) {
	p.reply.Other = otherDigest
	if p.reply.Goods == "" { // else it was delivered once, and that stays the record
		p.reply.Code = status
	}
}

func (p *presentation) replaceOther(kept stored) {
	if p.other.Answer != nil {
		_ = p.other.Close()
	}
	p.other = kept
}

// usefulness orders the answers that are not the whole goods.
var usefulness = []AnswerKind{rejection, redirect, job, Goods}

// keptIsBetter reports whether the kept answer is of more use than a new one of this kind.
func (p *presentation) keptIsBetter(kind AnswerKind) bool {
	return p.other.Answer != nil && slices.Index(usefulness, p.other.Kind) > slices.Index(usefulness, kind)
}

// improves reports whether an answer should replace the kept one. Of two parts, the longer stays.
func (p *presentation) improves(a *Answer) bool {
	if p.other.Answer != nil && p.other.Kind == Goods && a.Kind == Goods {
		return a.size() >= p.other.size()
	}
	return !p.keptIsBetter(a.Kind)
}

// store downloads an answer, keeps it if it is of use, and returns why it is only a part.
func (p *presentation) store(d *download, in *incoming) (cut error) {
	cut = in.copyTo(d, p.Seller.maxBody())
	var err error
	switch {
	case d.Kind == Goods && cut == nil:
		p.reply.Code, p.reply.Goods, p.reply.Other = d.Status, d.digest(), ""
		err = p.Bodies.keep(p.state, d, goodsSlot)
		p.Bodies.remove(fileName(p.state, otherSlot))
	case p.improves(d.Answer):
		p.recordReply(d.Status, d.digest())
		err = p.Bodies.keep(p.state, d, otherSlot)
	default:
		p.Bodies.remove(fileName(p.state, arrivingSlot))
	}
	if err != nil {
		p.warn(err)
	}
	if cut != nil {
		p.warn(cut)
	}
	return cut
}
