//go:build mutation

// Package mutation finds conditions in the money path that no test depends on.
// It forces each to true and to false in turn, moves each comparison's edge, and
// runs the package's tests. All mutants of a package share one build.
package mutation

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// targets are the files that are mutated, and the tests of their package that judge them.
// The pure files have pure tests, which take milliseconds.
var targets = []struct{ pkg, files, tests string }{
	{"internal/payment", "judge statement", "AnExpiryNeeds|AWitnessCan|ALandingNeeds|AVerdict"},
	{"internal/payment", "state next hold budget pay attempt queue guard revoke engine lookback", "."},
	{"internal/payment", "settle deliver gather history probe ports resume", "."},
	{"internal/payment/journal", "apply budget spending lapse holds abandoned", "."},
	{"internal/rail/store", "veto", "Vetoes"},
}

var only = flag.String("only", "", "try only the mutants that match this expression")

// switches is added to each package. MUTANT names the one change that is on.
const switches = `package %s

import "os"

var mutant = os.Getenv("MUTANT")

func forced(id string, value bool) bool { return mutant == id+"true" || value && mutant != id+"false" }

func edge(id string, value, moved bool) bool { return mutant == id && moved || mutant != id && value }
`

var edges = map[token.Token]token.Token{token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR}

type insertion struct {
	at   int
	text string
}

// instrument returns a file with a switch around each condition, and its mutants.
func instrument(t *testing.T, path string) (source string, mutants []string) {
	data, err := os.ReadFile(path)
	positions := token.NewFileSet()
	file, bad := parser.ParseFile(positions, path, data, 0)
	if err = cmp.Or(err, bad); err != nil {
		t.Fatal(err)
	}
	var insertions []insertion
	wrap := func(e ast.Expr, call, change, more string) string {
		at := positions.Position(e.Pos())
		id := fmt.Sprintf("%s:%d:%d: %s: %s", filepath.Base(path), at.Line, at.Column, types.ExprString(e), change)
		insertions = append(insertions, insertion{at.Offset, fmt.Sprintf("%s(%q, ", call, id)})
		insertions = slices.Insert(insertions, 0, insertion{positions.Position(e.End()).Offset, more + ")"})
		return id
	}
	force := func(conditions ...ast.Expr) {
		for _, e := range conditions {
			if b, ok := ast.Unparen(e).(*ast.BinaryExpr); !ok || b.Op != token.LAND && b.Op != token.LOR {
				id := wrap(e, "forced", "", "")
				mutants = append(mutants, id+"true", id+"false")
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.IfStmt:
			force(n.Cond)
		case *ast.SwitchStmt:
			for _, clause := range n.Body.List {
				if n.Tag == nil {
					force(clause.(*ast.CaseClause).List...)
				}
			}
		case *ast.BinaryExpr:
			if moved, ok := edges[n.Op]; ok {
				mutants = append(mutants, wrap(n, "edge", moved.String(), fmt.Sprintf(", %s %s %s", types.ExprString(n.X), moved, types.ExprString(n.Y))))
			} else if n.Op == token.LAND || n.Op == token.LOR {
				force(n.X, n.Y)
			}
		}
		return true
	})
	slices.SortStableFunc(insertions, func(a, b insertion) int { return a.at - b.at })
	var out strings.Builder
	done := 0
	for _, i := range insertions {
		out.WriteString(string(data[done:i.at]) + i.text)
		done = i.at
	}
	return out.String() + string(data[done:]), mutants
}

// TestMutants prints the survivors. Each is for a person to judge: it must be
// unable to move money, as a change of wording or of how often a node is asked is.
func TestMutants(t *testing.T) {
	for _, target := range targets {
		name := target.pkg
		dir, _ := filepath.Abs(filepath.Join("..", "..", name))
		scratch, overlay := t.TempDir(), map[string]string{}
		add := func(file, source string) string {
			overlay[filepath.Join(dir, file)] = filepath.Join(scratch, file)
			if err := os.WriteFile(filepath.Join(scratch, file), []byte(source), 0o600); err != nil {
				t.Fatal(err)
			}
			return filepath.Join(scratch, file)
		}
		var mutants []string
		for file := range strings.FieldsSeq(target.files) {
			source, more := instrument(t, filepath.Join(dir, file+".go"))
			add(file+".go", source)
			mutants = append(mutants, more...)
		}
		mutants = slices.DeleteFunc(mutants, func(mutant string) bool { return !regexp.MustCompile(*only).MatchString(mutant) })
		if len(mutants) == 0 {
			continue
		}
		add("mutant.go", fmt.Sprintf(switches, filepath.Base(name)))
		replace, _ := json.Marshal(map[string]any{"Replace": overlay})
		binary := filepath.Join(scratch, "tests")
		if out, err := exec.Command("go", "test", "-c", "-vet=off", "-o", binary, "-overlay", add("overlay.json", string(replace)), dir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		limit := time.Minute
		passes := func(mutant string) bool {
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			run := exec.CommandContext(ctx, binary, "-test.failfast", "-test.short", "-test.run", target.tests)
			run.Env = append(os.Environ(), "MUTANT="+mutant)
			return run.Run() == nil
		}
		start := time.Now()
		if !passes("") {
			t.Fatalf("the tests of %s fail with no mutant", name)
		}
		limit = 2*time.Second + 5*time.Since(start) // a mutant that runs longer is taken to loop
		survivors := slices.Clone(mutants)
		var group errgroup.Group
		group.SetLimit(runtime.NumCPU())
		for i, mutant := range mutants {
			group.Go(func() error {
				if !passes(mutant) {
					survivors[i] = ""
				}
				return nil
			})
		}
		_ = group.Wait()
		survivors = slices.DeleteFunc(survivors, func(mutant string) bool { return mutant == "" })
		t.Logf("%s (%s): %d of %d mutants survive\n%s", name, target.files, len(survivors), len(mutants), strings.Join(survivors, "\n"))
	}
}
