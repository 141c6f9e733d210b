package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/pin"
)

// A Name is the name of a setting that commands may save.
type Name string

// The settings that commands save.
const (
	RPC          Name = "rpc"
	Gecko        Name = "gecko"
	Faucet       Name = "faucet"
	Keypair      Name = "keypair"
	OwnerKeypair Name = "owner_keypair"
	OwnMint      Name = "own_mint"
)

// Save adds settings to a network's table in config.toml. It only inserts
// lines: comments stay, and so does any value that the file already gives. It
// returns the names for which that value is another. Empty values are skipped.
func Save(home string, network pin.Network, values map[Name]string) (differ []Name, _ error) {
	path, data, before, err := readForEdit(home)
	if err != nil {
		return nil, err
	}
	missing := map[Name]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch value, given := values[name], before.value(network, name); {
		case value == "":
		case given == "":
			missing[name] = value
		case resolve(home, given) != resolve(home, value): // one path can be written in several ways
			differ = append(differ, name)
		}
	}
	names := slices.Sorted(maps.Keys(missing))
	if len(names) == 0 {
		return differ, nil
	}
	lines, err := toml.Marshal(missing)
	if err != nil {
		return nil, err
	}
	for _, edited := range insertions(string(data), string(network), string(lines)) {
		// TOML has several ways to write a table, so the result is read back rather than trusted.
		var after file
		if toml.Unmarshal(asTyped([]byte(edited)), &after) == nil && !slices.ContainsFunc(names, func(n Name) bool { return after.value(network, n) == "" }) {
			return differ, disk.Write(path, []byte(edited), 0o600) // a node's URL may hold a key
		}
	}
	return nil, fmt.Errorf("cannot add %v to %s; remove any of them that is empty, write the table under a [%s] heading, and run this again", names, path, network)
}

// editFile changes config.toml as text, so that its comments stay. propose
// changes want, and returns documents that might mean it. The first that does,
// with no other setting changed, is saved; if none does, obstacle says why.
// Other editors are kept out, since a lost edit could leave a revoked token working.
func editFile(home, obstacle string, propose func(document []byte, want *file) ([][]byte, error)) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	editing := flock.New(filepath.Join(home, FileName+".lock"))
	if err := editing.Lock(); err != nil {
		return err
	}
	defer editing.Close()
	path, document, before, err := readForEdit(home)
	if err != nil {
		return err
	}
	want := before.tidy()
	edits, err := propose(document, &want)
	if err != nil {
		return err
	}
	for _, edited := range edits {
		var after file
		if toml.Unmarshal(asTyped(edited), &after) == nil && reflect.DeepEqual(after.tidy(), want) {
			return disk.Write(path, edited, 0o600)
		}
	}
	return fmt.Errorf("%s is unchanged, because %s; edit it by hand", path, obstacle)
}

// readForEdit returns a home's config.toml as it is written and as it reads,
// and where to save it.
func readForEdit(home string) (path string, data []byte, f file, err error) {
	path = filepath.Join(home, FileName)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // replacing a link would part it from the file that it names
	}
	data, err = disk.ReadText(path, MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = fmt.Appendf(nil, "version = %d\n", fileVersion), nil
	}
	if err != nil {
		return path, nil, f, err
	}
	if err := toml.Unmarshal(asTyped(data), &f); err != nil {
		return path, nil, f, fmt.Errorf("%s%s", path, explain(err))
	}
	return path, data, f, nil
}

// insertions returns the document with lines under the table's heading, in a
// new table at the end, and as dotted keys at the top.
func insertions(document, table, lines string) []string {
	newline := strings.NewReplacer()
	if strings.Contains(document, "\r\n") {
		newline = strings.NewReplacer("\n", "\r\n")
	}
	if !strings.HasSuffix(document, "\n") {
		document += newline.Replace("\n")
	}
	if at := regexp.MustCompile(`(?mi)^[ \t]*\[[ \t"']*` + table + `[ \t"']*\].*\n`).FindStringIndex(document); at != nil {
		return []string{document[:at[1]] + newline.Replace(lines) + document[at[1]:]}
	}
	var dotted strings.Builder
	for line := range strings.Lines(lines) {
		dotted.WriteString(table + "." + line)
	}
	return []string{document + newline.Replace("\n["+table+"]\n"+lines), newline.Replace(dotted.String()) + document}
}

func (f file) value(network pin.Network, name Name) string {
	s := map[pin.Network]section{
		pin.Sandbox: f.Sandbox.over(f.section), pin.Devnet: f.Devnet.over(f.section), pin.Mainnet: f.Mainnet.over(f.forMainnet()),
	}[network].tidy()
	if name == OwnMint && s.OwnMint != (Address{}) {
		return s.OwnMint.Key().String()
	}
	return map[Name]string{RPC: s.RPC, Gecko: s.Gecko, Faucet: s.Faucet, Keypair: s.Keypair, OwnerKeypair: s.OwnerKeypair}[name]
}
