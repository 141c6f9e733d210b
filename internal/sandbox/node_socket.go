package sandbox

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

// A socket is one WebSocket client. It polls the ledger, to which other processes write too.
type socket struct {
	ledger  *ledger.Ledger
	conn    *websocket.Conn
	watches map[uint64]watch // by subscription
	last    uint64
}

type watch struct {
	signature solana.Signature
	level     ledger.Commitment
}

// socketHandler serves signatureSubscribe and signatureUnsubscribe over
// WebSocket, until the client leaves or its request's context ends.
func socketHandler(l *ledger.Ledger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return // Accept has answered
		}
		defer conn.CloseNow() //nolint:errcheck // Nobody is left to tell.
		s := socket{ledger: l, conn: conn, watches: map[uint64]watch{}}
		s.serve(r.Context())
	})
}

func (s *socket) serve(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	calls := make(chan []byte)
	go func() {
		defer stop()
		for {
			_, call, err := s.conn.Read(ctx)
			if err != nil {
				return
			}
			select {
			case calls <- call:
			case <-ctx.Done():
			}
		}
	}()
	blocks := time.NewTicker(ledger.BlockTime)
	defer blocks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-blocks.C:
		case call := <-calls:
			// A call with no id, such as web3.js's ping, expects no answer.
			if answer := respond(call, s.run); answer.ID != nil && wsjson.Write(ctx, s.conn, answer) != nil {
				return
			}
		}
		if s.notify(ctx) != nil {
			return
		}
	}
}

func (s *socket) run(method string, p params) (json.RawMessage, error) {
	switch method {
	case "signatureSubscribe":
		var signature solana.Signature
		o, err := p.read(&signature)
		if err != nil {
			return nil, err
		}
		s.last++
		s.watches[s.last] = watch{signature, o.Commitment.level()}
		return json.Marshal(s.last)
	case "signatureUnsubscribe":
		var id uint64
		if _, err := p.read(&id); err != nil {
			return nil, err
		}
		if _, known := s.watches[id]; !known {
			return nil, &RPCError{Code: codeParams, Message: "Invalid subscription id."}
		}
		delete(s.watches, id)
		return json.Marshal(true)
	}
	return nil, errMethod
}

// notify ends each subscription whose transaction has reached its commitment.
func (s *socket) notify(ctx context.Context) error {
	for _, id := range slices.Sorted(maps.Keys(s.watches)) {
		w := s.watches[id]
		status, err := s.ledger.Status(w.signature)
		if err != nil {
			return err
		}
		if status.Landed == nil || w.level == ledger.Finalized && !status.Final {
			continue
		}
		delete(s.watches, id)
		result := at(ledger.Block{Slot: status.Landed.Slot}, object{"err": status.Landed.Err.JSON()})
		notice := object{
			"jsonrpc": "2.0", "method": "signatureNotification", "params": object{"subscription": id, "result": result},
		}
		if err := wsjson.Write(ctx, s.conn, notice); err != nil {
			return err
		}
	}
	return nil
}
