package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadList(t *testing.T) {
	const both = "dev3-ana kiosk"
	for saved, want := range map[string]string{
		"dev3-ana\nkiosk":                            both,
		"\ufeff dev3-ana\u00a0\r\n\r\nKiosk\r\n":     both,
		"dev3-ana\rkiosk\r":                          both,
		"# the class\n- dev3-ana\n2. kiosk # late\n": both,
		"dev3-ana, kiosk":                            both,
		"dev3-ana kiosk\n":                           both,
		"dev3-ana,\nkiosk,\n":                        both,
		"Name\ndev3-ana\nkiosk":                      both,
		"Store\ndev3-ana\nkiosk":                     both,
		"Student,Store name\n\"Lima, Ana\",dev3-ana\nbo,kiosk\ncy,\n":            both,
		"sep=;\nStores;;\n;;\n#;aluno;STORE\n1;Ana, L;dev3-ana\n2;Jo\xe3o;kiosk": both,
		"When\tWhat is your store's name?\n1/2\tdev3-ana\n1/3\tkiosk\n":          both,
		"1,Ana Lima,dev3-ana\n2,Bo Li,kiosk":                                     both,
		"ana,dev3-ana\nbo,dev3-bo":                                               "dev3-ana dev3-bo",
		"\xff\xfek\x00i\x00o\x00s\x00k\x00":                                      "kiosk",
		"ana,cafe\nbo,kiosk":                                                     `write "store" above`,
		"store\n\n":                                                              "names no store",
		"":                                                                       "names no store",
		"PK\x03\x04\x00":                                                         "save the sheet as CSV",
		strings.Repeat("a\n", maxListBytes):                                      "the limit is",
	} {
		path := filepath.Join(t.TempDir(), "list")
		must(0, os.WriteFile(path, []byte(saved), 0o600))
		rows, err := ReadRoster(path)
		var names []string
		for _, row := range rows {
			names = append(names, strings.Fields(row.Store)...)
		}
		if got := strings.ToLower(strings.Join(names, " ")); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %q, %v; want %q", saved, names, err, want)
		}
	}
}

func TestARosterKeepsEveryRowAndItsStudent(t *testing.T) {
	const all = "Ana Lima=dev3-ana|Bo Li=|Cy Ng=dev3-ana"
	for saved, want := range map[string]string{
		"Student,Store\nAna Lima,dev3-ana\nBo Li,\nCy Ng,dev3-ana":                              all,
		"Store;Group;Name\ndev3-ana;red;Ana Lima\n;red;Bo Li\ndev3-ana;blue;Cy Ng":              all,
		"First name,Last name,Store name\nAna,Lima,dev3-ana\nBo,Li\nCy,Ng,dev3-ana":             all,
		"Email,What is your name?,Store\na@x,Ana Lima,dev3-ana\nb@x,Bo Li,\nc@x,Cy Ng,dev3-ana": all,
		"1,Ana Lima,dev3-ana\n2,Bo Li,\n3,Cy Ng,dev3-ana":                                       all,
		"When,Who,Store\n1/2,Ana Lima,dev3-ana\n1/2,Bo Li,\n1/3,Cy Ng,dev3-ana":                 all,
		"dev3-ana\ndev3-ana": "=dev3-ana|=dev3-ana",
	} {
		path := filepath.Join(t.TempDir(), "list")
		must(0, os.WriteFile(path, []byte(saved), 0o600))
		var got []string
		for _, row := range must(ReadRoster(path)) {
			got = append(got, row.Student+"="+row.Store)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %s", saved, got, want)
		}
	}
}
