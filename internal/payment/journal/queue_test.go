package journal

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
)

func TestTheQueueKeepsTheOrderOfArrival(t *testing.T) {
	home := t.TempDir()
	var tickets []payment.Ticket
	join := func(wallet byte, exclusive bool) {
		order := payment.Order{Asked: payment.Asked{Buyer: solana.PublicKey{wallet}}, Exclusive: exclusive}
		ticket, err := New(home).Join(t.Context(), payment.State{Order: order})
		must(t, err)
		t.Cleanup(ticket.Leave)
		tickets = append(tickets, ticket)
	}
	wantFirst := func(want ...bool) {
		t.Helper()
		var got []bool
		for _, ticket := range tickets {
			first, err := ticket.First()
			must(t, err)
			got = append(got, first)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	for _, exclusive := range []bool{false, false, true, true, false, false} {
		join(1, exclusive)
	}
	join(2, true)
	wantFirst(true, true, false, false, false, false, true)
	tickets[1].Leave()
	tickets[3].Leave() // one that gives up lets nobody jump the queue
	wantFirst(true, true, false, false, false, false, true)
	tickets[0].Leave()
	wantFirst(true, true, true, false, false, false, true)
	tickets[2].Leave()
	wantFirst(true, true, true, true, true, true, true)
}

func TestTheTicketOfADeadProcessHoldsNobodyUp(t *testing.T) {
	j, s := New(t.TempDir()), payment.State{Order: payment.Order{Exclusive: true}}
	dead, err := j.Join(t.Context(), s)
	must(t, err)
	files, err := filepath.Glob(filepath.Join(j.home, "queue", "*"))
	must(t, err)
	dead.Leave()
	must(t, os.WriteFile(files[0], nil, 0o600)) // a kill leaves the file, and no lock

	next, err := j.Join(t.Context(), s)
	must(t, err)
	first, err := next.First()
	next.Leave()
	if left, _ := filepath.Glob(filepath.Join(j.home, "queue", "*")); !first || err != nil || len(left) > 0 {
		t.Errorf("first %t, %v, with %q left", first, err, left)
	}
}
