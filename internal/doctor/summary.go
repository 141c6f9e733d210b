package doctor

import (
	"fmt"
	"net/netip"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// observe adds a check of a service, whose detail is fit for the summary.
func (e *exam) observe(c Check) {
	e.observed = append(e.observed, c)
	e.add(c.Name, c.Status, c.Detail, c.Fix)
}

// summary is for a bug report. It describes the services, and only names the
// other checks, whose details hold paths, addresses and balances.
func (e *exam) summary(version string) string {
	preparer := "gecko"
	if e.Local {
		preparer = "local"
	}
	lines := []string{fmt.Sprintf("buyer %s, %s/%s, %s, preparer %s", version, runtime.GOOS, runtime.GOARCH, e.Network, preparer)}
	hosts, others := e.providers(), []string{}
	for _, c := range e.checks {
		if slices.Contains(e.observed, c) {
			lines = append(lines, text.Line(fmt.Sprintf("%s: %s: %s", c.Name, c.Status, hosts.Replace(c.Detail))))
		} else if c.Status != OK {
			others = append(others, c.Name+" "+string(c.Status))
		}
	}
	if len(others) > 0 {
		lines = append(lines, "also: "+strings.Join(others, ", "))
	}
	return strings.Join(lines, "\n")
}

// providers cuts each host down to its provider's domain, since a private
// endpoint's name can be all that it takes to use it.
func (e *exam) providers() *strings.Replacer {
	var pairs []string
	for _, address := range []string{e.RPC, e.WitnessRPC, e.Gecko} {
		u, err := url.Parse(strings.TrimSpace(address))
		if err != nil {
			continue
		}
		host := u.Hostname()
		ip, parseErr := netip.ParseAddr(host)
		switch labels := strings.Split(strings.TrimSuffix(host, "."), "."); {
		case parseErr == nil && !ip.IsLoopback():
			pairs = append(pairs, host, "***")
		case parseErr != nil && len(labels) > 2 && !strings.HasSuffix(host, ".solana.com"):
			pairs = append(pairs, host, "***."+strings.Join(labels[len(labels)-2:], "."))
		}
	}
	return strings.NewReplacer(pairs...)
}
