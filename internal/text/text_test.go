package text

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestQuote(t *testing.T) {
	for in, want := range map[string]string{
		"Café crème":       `"Café crème"`,
		"a\x1b[2J\r\n":     `"a\x1b[2J\r\n"`,
		"a\u202eb\u3164":   `"a\u202eb\u3164"`,
		"a\xffb\u009b\"\\": `"a\xffb\u009b\"\\"`,
	} {
		if got := Quote(in); got != want {
			t.Errorf("Quote(%+q) = %s, want %s", in, got, want)
		}
	}
}

func TestLineIsBoundedAndIdempotent(t *testing.T) {
	once := Line(strings.Repeat("é\x1b\xff", 1<<20))
	if len(once) > 4*maxLine || strings.Contains(once, "\x1b") || !strings.HasSuffix(once, "…") || Line(once) != once {
		t.Errorf("Line gave %d bytes ending %q", len(once), once[len(once)-20:])
	}
}

func TestJSONEscapesHiddenTextAndKeepsItsValue(t *testing.T) {
	const name = "é<\u009b\u202e\u3164\U000e0041\x7f"
	out, err := JSON(name)
	var back string
	if err != nil || json.Unmarshal(out, &back) != nil || back != name {
		t.Fatalf("%s reads back as %+q (%v)", out, back, err)
	}
	if want := `"é<\u009b\u202e\u3164\udb40\udc41\u007f"` + "\n"; string(out) != want {
		t.Errorf("got %s, want %s", out, want)
	}
}

func TestDecode(t *testing.T) {
	for _, saved := range []string{"hé", "\xef\xbb\xbfhé", "\xff\xfeh\x00\xe9\x00"} {
		if got, err := Decode([]byte(saved)); err != nil || string(got) != "hé" {
			t.Errorf("Decode(%q) = %q, %v", saved, got, err)
		}
	}
}
