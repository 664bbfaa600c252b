package random

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen/gocode"
)

// compiled returns the Go of a machine, once Go's checker has passed it.
func compiled(t *testing.T, text string) string {
	r := dsl.Compile([]byte(text), dsl.Options{})
	require.NotNil(t, r.Machine, "%s", r.Findings.Text("m.fsm", text))
	code, err := gocode.Machine(r.Machine, &goname.Package{Name: "m"}, "m.fsm")
	require.NoError(t, err)
	positions := token.NewFileSet()
	tree, err := parser.ParseFile(positions, "m_fsm.go", code, 0)
	require.NoError(t, err)
	_, err = (&types.Config{Importer: importer.Default()}).Check("m", positions, []*ast.File{tree}, nil)
	require.NoError(t, err)
	return string(code)
}

// There are n runs of each sort of hook, and n time-outs.
func TestNumbersFitTheirTypesAround256(t *testing.T) {
	for n := 254; n <= 257; n++ {
		text := "machine M { initial P1; event Next\n"
		for i := 1; i < n; i++ {
			text += fmt.Sprintf("state P%d { enter In%[1]d; exit Out%[1]d; after 1s fire Next; on Next -> P%d }\n", i, i+1)
		}
		compiled(t, text+fmt.Sprintf("state P%d { initial A; enter In; exit Out; after 1s fire Next; state A { on Next -> Z }; final state Z { on Next -> P1 } } }", n))
	}
}

func TestDeepNestingDoesNotMultiplyTheCallsOfHooks(t *testing.T) {
	const depth, leaves = 20, 200
	text := "machine M { initial P0\n"
	for d := range depth {
		text = strings.Replace(text, "initial P0", fmt.Sprintf("event E%d; initial P0", d), 1)
		text += fmt.Sprintf("state P%d { initial P%d; exit Out%[1]d; on E%[1]d -> reenter\n", d, d+1)
	}
	for i := range leaves {
		text += fmt.Sprintf("state P%d { exit A%[1]d; exit B%[1]d }\n", depth+i)
	}
	code := compiled(t, text+strings.Repeat("}", depth+1))
	assert.Less(t, strings.Count(code, "m.hooks."), leaves*depth)
}
