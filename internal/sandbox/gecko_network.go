package sandbox

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"

	"github.com/pinbuy/pinbuy/internal/program"
)

var (
	errNotAsserted = errors.New("rpc_url was given without network; say which network it serves")
	errNoForkURL   = errors.New("the fork network needs an rpc_url")
	errPrivateURL  = errors.New("rpc_url must be an http or https URL of a public host")
)

// A target is the pair of arguments that choose Gecko's node.
type target struct {
	Network string `json:"network"`
	RPCURL  string `json:"rpc_url"`
}

// resolve fills in Gecko's defaults and applies its rules.
func (t target) resolve() (target, error) {
	if t.RPCURL != "" {
		if t.Network == "" {
			return t, errNotAsserted
		}
		return t, public(t.RPCURL)
	}
	t.Network = cmp.Or(t.Network, "mainnet")
	switch t.Network {
	case "mainnet":
		t.RPCURL = program.MainnetRPC
	case "devnet":
		t.RPCURL = program.DevnetRPC
	case "testnet":
		t.RPCURL = "https://api.testnet.solana.com"
	default:
		return t, errNoForkURL
	}
	return t, nil
}

// public judges a URL by its text alone; no name is looked up.
func public(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.Hostname() == "localhost" {
		return errPrivateURL
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil && (!ip.IsGlobalUnicast() || ip.IsPrivate()) {
		return errPrivateURL
	}
	return nil
}
