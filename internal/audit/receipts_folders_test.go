package audit

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

func TestFindingsOfAClass(t *testing.T) {
	s := newReceiptScene(t)
	// bought lands a purchase, and returns its receipt and a smoke report of it.
	bought := func(buyer solana.PrivateKey, store string) (receipt, report string) {
		s.buyer = buyer
		p := s.pin(espresso)
		p.Store, p.StoreAddress = store, program.StoreAddress(store)
		receipt = string(must(json.Marshal(map[string]any{
			"signature": s.submit(buyer, purchases(p)...), "store": store, "buyer": buyer.PublicKey(), "source": "devnet",
		})))
		return receipt, `[{"case": "1", "source": "devnet", "outcome": {"kind": "landed", "receipt": ` + receipt + `}}]`
	}
	student := func() solana.PrivateKey {
		key := s.wallet()
		must(0, s.box.SetBalance(key.PublicKey(), program.ClassMint, 10_000_000))
		return key
	}
	files := map[string]string{}
	for _, name := range []string{"ana", "bo", "cy", "jo"} {
		store := program.ClassStore()
		store.Name = "dev3-" + name
		must(0, s.box.Stock(store))
		files["class/"+name+"/store/store.json"] = `{"store": "dev3-` + name + `"}`
	}
	const class = program.ClassStoreName
	ana, cy, shared := student(), student(), student()

	// Ana keeps a receipt twice, and also buys from Bo. Bo buys only from Ana. Cy buys only from the class.
	files["class/ana/receipts/smoke.json"], files["class/ana/smoke-report.json"] = bought(ana, class)
	files["class/ana/evidence/devnet/receipts/smoke.json"] = files["class/ana/receipts/smoke.json"]
	files["class/ana/receipts/own.json"], _ = bought(ana, "dev3-ana")
	files["class/ana/receipts/bo.json"], _ = bought(ana, "dev3-bo")
	files["class/bo/receipts/a.json"], _ = bought(student(), "dev3-ana")
	files["class/cy/receipts/a.json"], _ = bought(cy, class)
	// Di and Ed share a wallet. Flo has Ana's report, and Gil has one of a run by Cy's wallet.
	files["class/di/receipts/a.json"], _ = bought(shared, class)
	files["class/ed/receipts/a.json"], _ = bought(shared, class)
	files["class/flo/receipts/a.json"], _ = bought(student(), class)
	files["class/flo/smoke-report.json"] = files["class/ana/smoke-report.json"]
	_, files["class/gil/smoke-report.json"] = bought(cy, class)
	// Hal and Ivy hand in the same files.
	files["class/hal/receipts/a.json"], files["class/hal/smoke-report.json"] = bought(student(), class)
	files["class/ivy/receipts/a.json"], files["class/ivy/smoke-report.json"] = files["class/hal/receipts/a.json"], files["class/hal/smoke-report.json"]
	// Kim has Jo's store file, and both buy there.
	files["class/kim/store/store.json"] = files["class/jo/store/store.json"]
	files["class/jo/receipts/a.json"], _ = bought(student(), "dev3-jo")
	files["class/kim/receipts/a.json"], _ = bought(student(), "dev3-jo")
	// A recorded run is the same for everyone.
	for _, name := range []string{"di", "ed"} {
		files["class/"+name+"/smoke-report.recorded.json"] = strings.ReplaceAll(files["class/ana/smoke-report.json"], "devnet", "recorded")
	}
	layOut(t, files)

	grade := func(typed string) map[string]string {
		handIns := FindHandIns(t.Context(), []string{typed})
		got := map[string]string{}
		for _, f := range handIns.Folders(s.check(handIns.Submissions...), pin.Devnet) {
			got[f.Name] = string(f.Verdict)
			if n := len(f.Distinct()); f.Name == "ana" && n != 3 {
				t.Errorf("Ana has three purchases in four files, and %d were counted", n)
			}
			for _, finding := range f.Findings {
				got[f.Name] += fmt.Sprint(" ", finding.Kind)
			}
		}
		return got
	}
	want := map[string]string{
		"ana": "genuine", "bo": "genuine other-store", "cy": "genuine", "di": "genuine shared-wallet", "ed": "genuine shared-wallet",
		"flo": "genuine copied-report", "gil": "empty nothing-handed-in copied-report",
		"hal": "duplicate copied-report", "ivy": "duplicate copied-report",
		"jo": "genuine other-store", "kim": "genuine other-store",
	}
	if got := grade("class"); !maps.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	if got := grade("class/ana"); !maps.Equal(got, map[string]string{"ana": "genuine"}) {
		t.Errorf("Ana alone: got %v", got)
	}
}
