package agents

import "testing"

func TestListenAddress(t *testing.T) {
	for _, c := range [][3]string{
		{"127.0.0.1", "", "127.0.0.1:8128"},
		{"127.0.0.1", " 10000\r", "127.0.0.1:10000"},
		{"", "10000", "127.0.0.1:10000"},
		{"0.0.0.0", "10000", "0.0.0.0:10000"},
		{"localhost:0", "10000", "localhost:0"},
		{"9000", "10000", "127.0.0.1:9000"},
		{"0", "", "127.0.0.1:0"},
		{"::1", "", "[::1]:8128"},
		{"[::1]", "", "[::1]:8128"},
	} {
		if got := listenAddress(c[0], c[1]); got != c[2] {
			t.Errorf("--listen %q with PORT %q: %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
