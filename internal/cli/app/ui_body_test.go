package app

import "testing"

func TestABodyCannotDriveATerminal(t *testing.T) {
	if got, want := escaped("é\tb\r\n\x1b[2J\r\u202e\xff"), "é\tb\n\\x1b[2J\\r\\u202e\\xff\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
