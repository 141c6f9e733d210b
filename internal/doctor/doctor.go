// Package doctor checks everything that a purchase needs, and gives a remedy
// for each thing that is wrong. It signs and sends nothing.
package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// A Status is how a check came out.
type Status string

// The statuses. Only Failed makes a report unhealthy.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped" // it does not apply, or an earlier failure stands in the way
)

// A Check is one line of a report.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// A Report is every check, in order.
type Report struct {
	Healthy bool    `json:"healthy"`
	Checks  []Check `json:"checks"`
	// Summary describes the services for a bug report, with no key, path or wallet.
	Summary string `json:"summary,omitempty"`
}

// BadConfig is the report when the settings cannot be read, and so nothing else can.
func BadConfig(err error) Report {
	return Report{Checks: []Check{{"config", Failed, err.Error(), "correct it as `buyer help config` describes, then run `buyer doctor` again"}}}
}

type exam struct {
	config.Settings
	opened   *home.Home
	show     func(Check)
	checks   []Check
	observed []Check // those among them that describe a service
}

// Run examines one network, showing each check as it finishes.
func Run(ctx context.Context, opened *home.Home, version string, show func(Check)) Report {
	e := &exam{Settings: opened.Settings, opened: opened, show: show}
	if !e.home() { // every later check would fail too, and blame the wrong thing
		return Report{Checks: e.checks}
	}
	// Gecko can take many seconds to answer, so it is asked beside the node.
	gecko := make(chan Check, 1)
	go func() { gecko <- e.gecko(ctx) }()

	key, keyed := e.keys()
	var payer roles.Key
	if keyed {
		payer = roles.KeyAt(key.Address())
	}
	if node := e.node(ctx); node == nil {
		e.add("store", Skipped, "the store and the balances need the node", "")
	} else {
		e.probe(ctx, node)
		var menu pin.Menu
		isToken2022 := e.token2022(ctx, node)
		if !isToken2022 {
			menu = e.menu(ctx, node)
		}
		switch {
		case !keyed:
			e.add("funds", Skipped, "the balances need the key", "")
		case isToken2022:
			e.token2022Funds(ctx, node, key.Address())
		default:
			e.funds(ctx, node, key.Address(), menu)
		}
		e.limits(node)
	}
	e.witness(ctx)
	e.observe(<-gecko)
	e.roles(payer)
	e.freeze()
	e.purchases()
	return Report{!slices.ContainsFunc(e.checks, func(c Check) bool { return c.Status == Failed }), e.checks, e.summary(version)}
}

// home says where the settings come from, and whether the home folder can be written.
func (e *exam) home() bool {
	path := filepath.Join(e.Home, config.FileName)
	if _, err := os.Stat(path); err != nil {
		e.add("config", OK, fmt.Sprintf("%s; there is no %s, and none is needed", e.Network, path), "")
	} else {
		e.add("config", OK, fmt.Sprintf("%s, with settings from %s", e.Network, path), "")
	}
	probe := filepath.Join(e.Home, ".doctor-"+rand.Text())
	err := os.MkdirAll(probe, 0o700)
	if err != nil {
		e.add("home", Failed, err.Error(), "make "+e.Home+" writable; another home would not know what this one has paid")
	}
	_ = os.Remove(probe)
	return err == nil
}

func (e *exam) add(name string, status Status, detail, fix string) {
	c := Check{name, status, detail, fix}
	e.checks = append(e.checks, c)
	e.show(c)
}

// command writes a command to run on the examined network and node.
func (e *exam) command(words string) string { return "`" + e.NodeCommand(e.Network, words) + "`" }

func (e *exam) keys() (wallet.Key, bool) {
	key, err := e.opened.Key()
	if e.Signer == nil || err != nil {
		e.key("key", key, err)
	} else {
		e.add("key", OK, fmt.Sprintf("%s, held by %s", key, e.Signer), "")
	}
	// Only a merchant has an owner's key.
	if owner, err := wallet.Load(e.OwnerKeypair); !errors.Is(err, fs.ErrNotExist) {
		e.key("owner key", owner, err)
	}
	return key, err == nil
}

func (e *exam) key(name string, key wallet.Key, err error) {
	switch refusal, refused := errors.AsType[*pin.Refusal](err); {
	case refused:
		fix := refusal.Advice()
		if errors.Is(err, wallet.ErrUnusablePath) { // no command mends this file
			fix += " Or start with a new key: " + e.command("wallet new --keypair FILE")
		}
		e.add(name, Failed, fmt.Sprintf("expected %s, found %s", refusal.Asked, refusal.Found), fix)
	case errors.Is(err, wallet.ErrNoAnswer):
		e.add(name, Failed, err.Error(), "mend the signer, then run "+e.command("doctor"))
	case err != nil:
		e.add(name, Failed, err.Error(), "start the sandbox afresh with `"+e.Command(e.Network, "sandbox --reset")+"`")
	default:
		e.add(name, OK, key.String(), "")
	}
}

func (e *exam) freeze() {
	if frozen, err := policy.Frozen(e.Home); err != nil {
		e.add("freeze", Failed, err.Error(), "make "+e.Home+" readable")
	} else if frozen {
		e.add("freeze", Failed, "payments are frozen", "when it is safe, run `"+e.HomeCommand("unfreeze")+"`")
	}
}

func (e *exam) purchases() {
	records, err := e.opened.Journal.Open(context.Background())
	if err != nil {
		e.add("purchases", Failed, err.Error(), "do as that says, then run "+e.command("resume"))
		return
	}
	var open []string
	for _, r := range records {
		if r.Asked.Network == e.Network {
			open = append(open, r.Key.String())
		}
	}
	if len(open) > 0 {
		e.add("purchases", Failed, fmt.Sprintf("%d open: %s", len(open), strings.Join(open, ", ")), "run "+e.command("resume")+"; do not ask for them again")
		return
	}
	e.add("purchases", OK, "none open", "")
}
