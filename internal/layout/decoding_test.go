package layout

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

const solanaGo = "github.com/gagliardetto/solana-go"

// solana-go decodes base58 of the wrong length in quadratic time and repeats it
// in the error, so text reaches it only through package text. A type parameter
// counts as holding an address, since it may. The journal is let off: it reads
// only what it wrote, behind a checksum.
func TestBase58IsDecodedInOnePlace(t *testing.T) {
	all, err := packages.Load(&packages.Config{Dir: "../..", Mode: packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo}, "./...")
	if err != nil || packages.PrintErrors(all) > 0 {
		t.Fatal(err)
	}
	found := 0
	for _, pkg := range all {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				for node := range ast.Preorder(decl) {
					call, ok := node.(*ast.CallExpr)
					if !ok {
						continue
					}
					callee, ok := typeutil.Callee(pkg.TypesInfo, call).(*types.Func)
					if !ok {
						continue
					}
					if !decodesBase58(pkg.TypesInfo, callee.FullName(), call) {
						continue
					}
					if found++; pkg.Name != "text" && pkg.Name != "journal" {
						t.Errorf("%s: %s decodes base58 with no bound; use package text", pkg.Fset.Position(call.Pos()), callee.Name())
					}
				}
			}
		}
	}
	if found == 0 {
		t.Error("not even package text's own calls were found")
	}
}

func decodesBase58(info *types.Info, callee string, call *ast.CallExpr) bool {
	switch {
	case len(call.Args) == 0 || info.Types[call.Args[0]].Value != nil: // a constant is ours
		return false
	case strings.HasPrefix(callee, solanaGo+".") && strings.HasSuffix(callee, "FromBase58"), callee == solanaGo+"/base58.Decode":
		return true
	case strings.HasPrefix(callee, "(*"+solanaGo+"."):
		return strings.HasSuffix(callee, ".UnmarshalText") || strings.HasSuffix(callee, ".UnmarshalJSON") || strings.HasSuffix(callee, "PublicKey).Set")
	case strings.Contains(callee, "encoding/json.") || strings.Contains(callee, "go-json-experiment/json.") || strings.Contains(callee, "go-toml"):
		return (strings.HasSuffix(callee, ".Unmarshal") || strings.HasSuffix(callee, ".Decode")) &&
			holdsBase58(info.TypeOf(call.Args[min(1, len(call.Args)-1)]), map[types.Type]bool{})
	}
	return false
}

func holdsBase58(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return slices.Contains([]string{solanaGo + ".PublicKey", solanaGo + ".Hash", solanaGo + ".Base58"}, t.String()) || holdsBase58(t.Underlying(), seen)
	case *types.Map:
		return holdsBase58(t.Key(), seen) || holdsBase58(t.Elem(), seen)
	case interface{ Elem() types.Type }:
		return holdsBase58(t.Elem(), seen)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool {
			return (f.Exported() || f.Embedded()) && holdsBase58(f.Type(), seen)
		})
	}
	return false
}
