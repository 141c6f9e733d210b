//go:build mutation

package mutation

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// switches is added to each mutated package. MUTANT is the number of the one change
// that is on. Without it, the number of each mutant that would have changed a value
// is added to the file REACHED.
const switches = `package %s

import (
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	mutantOn, _   = strconv.Atoi(os.Getenv("MUTANT"))
	mutantReached [%d]atomic.Bool
)

// A mutant can loop, also in a child process that outlives its test. It must not take the machine with it.
func init() {
	if mutantOn != 0 {
		syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: 2 << 30, Max: 2 << 30})
		time.AfterFunc(2*time.Minute, func() { os.Exit(1) })
	}
}

func mutated(number int, value, changed bool) bool {
	if mutantOn == 0 && value != changed && !mutantReached[number].Swap(true) {
		file, _ := os.OpenFile(os.Getenv("REACHED"), os.O_WRONLY|os.O_APPEND, 0)
		fmt.Fprintln(file, number)
		file.Close()
	}
	if mutantOn == number {
		return changed
	}
	return value
}

func forced(number int, value bool) bool {
	if value {
		return mutated(number+1, true, false)
	}
	return mutated(number, false, true)
}
`

var edges = map[token.Token]token.Token{token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR}

// A mutant is one change to one condition.
type mutant struct {
	number int // from 1
	name   string
	file   string
	tests  []test // those in which it changes a value, quickest first
}

type insertion struct {
	at   int
	text string
}

// instrument returns a file with a switch around each condition, and adds its mutants.
func instrument(t *testing.T, path string, mutants *[]*mutant) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, data, 0)
	if err != nil {
		t.Fatal(err)
	}
	var insertions []insertion
	wrap := func(e ast.Expr, call, lastArgument string, changes ...string) {
		at := positions.Position(e.Pos())
		insertions = append(insertions, insertion{at.Offset, fmt.Sprintf("%s(%d, ", call, len(*mutants)+1)})
		insertions = slices.Insert(insertions, 0, insertion{positions.Position(e.End()).Offset, lastArgument + ")"})
		for _, change := range changes {
			name := fmt.Sprintf("%s/%s:%d: %s: %s",
				filepath.Base(filepath.Dir(path)), filepath.Base(path), at.Line, types.ExprString(e), change)
			*mutants = append(*mutants, &mutant{number: len(*mutants) + 1, name: name, file: path})
		}
	}
	force := func(conditions ...ast.Expr) {
		for _, e := range conditions {
			if b, ok := ast.Unparen(e).(*ast.BinaryExpr); !ok || b.Op != token.LAND && b.Op != token.LOR {
				wrap(e, "forced", "", "true", "false")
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
				wrap(n, "mutated", fmt.Sprintf(", %s %s %s", types.ExprString(n.X), moved, types.ExprString(n.Y)), moved.String())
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
	return out.String() + string(data[done:])
}
