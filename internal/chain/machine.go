package chain

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

// Machine names the host behind the node's URL, the same however the URL is
// spelt, and holds no secret. On this computer each port is a node of its own.
func (c *Client) Machine() string {
	u, _ := url.Parse(c.url) // New has parsed it
	return MachineOf(u)
}

// MachineOf is Machine for any URL.
func MachineOf(u *url.URL) string {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	address, err := netip.ParseAddr(host)
	if err == nil {
		address = address.Unmap()
		host = address.String()
	}
	if address.IsLoopback() || address.IsUnspecified() || host == "localhost" || strings.HasSuffix(host, ".localhost") {
		port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
		return net.JoinHostPort("localhost", cmp.Or(strings.TrimLeft(u.Port(), "0"), port))
	}
	return host
}
