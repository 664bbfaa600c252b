package gocode

import (
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

const door = `machine Door {
	initial Shut
	event Push(force []int), Knock
	state Shut { after Patience fire Knock; on Knock do Answer { yes -> Open; no -> reenter }; on Push -> Open }
	final state Open { enter Greet; otherwise ignore }
}`

// generateBeside returns the machine's Go for a package whose own.go declares these names.
func generateBeside(t *testing.T, names ...string) ([]byte, error) {
	t.Helper()
	result := dsl.Compile([]byte(door), dsl.Options{})
	require.NotNil(t, result.Machine, result.Findings)
	pkg := &goname.Package{Name: "door", Declared: map[string]string{}}
	for _, name := range names {
		pkg.Declared[name] = "own.go"
	}
	return Machine(result.Machine, pkg, "door.fsm")
}

func TestPackageMayDeclareTheNamesOfImportsAndOfMostBuiltins(t *testing.T) {
	needed := []string{"append", "cap", "len", "make", "recover"}
	var names []string
	for _, name := range types.Universe.Names() {
		_, isFunction := types.Universe.Lookup(name).(*types.Builtin)
		if isFunction && !slices.Contains(needed, name) {
			names = append(names, name)
		}
	}
	for name := range plan.StandardPackages {
		names = append(names, name)
	}
	own := "package door\ntype any = interface{}\n"
	for _, name := range names {
		own += "func " + name + "() {}\n"
	}
	code, err := generateBeside(t, append(names, "any", "Machine.Describe", "Other.String")...)
	require.NoError(t, err)

	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module door\ngo 1.22\n", "own.go": own, "door_fsm.go": string(code)} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	out, err := exec.Command("go", "-C", dir, "vet", ".").CombinedOutput()
	assert.NoError(t, err, string(out))
}

func TestEveryClashIsNamedWithItsFile(t *testing.T) {
	_, err := generateBeside(t, "Event.MarshalJSON", "Event.LogValue", "Machine.ActionNames", "Machine.attached", "State.InitialState", "recover")
	assert.EqualError(t, err, `the Go for machine Door would not compile in package door:
	own.go declares Event.LogValue, which is generated too; delete or rename yours
	own.go declares Event.MarshalJSON, which is generated too; delete or rename yours
	own.go declares Machine.ActionNames, which is generated too; delete or rename yours
	own.go declares Machine.attached, which is generated too; delete or rename yours
	own.go declares State.InitialState, which is generated too; delete or rename yours
	own.go declares recover, which hides a built-in that generated code needs; rename yours`)
}
