package random

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/gen/diff"
	"github.com/fsmgen/fsmgen/gen/table"
)

// meaning lists the statements with their fields and comments, and so all that a machine is made
// from but its types. Each event is listed by itself, since the printer may split their list.
func meaning(stmts []syntax.Stmt) (list []string) {
	for _, stmt := range stmts {
		if events, ok := stmt.(*syntax.Events); ok {
			for _, e := range events.List {
				list = append(list, fieldsOf(reflect.ValueOf(e)))
			}
			continue
		}
		list = append(list, fieldsOf(reflect.ValueOf(stmt)))
		list = append(list, meaning(stmt.Info().Body())...)
		list = append(list, "end")
	}
	return list
}

// fieldsOf spells a node without its positions, its block and the text of its types.
func fieldsOf(v reflect.Value) string {
	var parts []string
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return "nil"
	case v.Kind() == reflect.Pointer:
		return fieldsOf(v.Elem())
	case v.Type() == reflect.TypeFor[diag.Span]() || v.Type() == reflect.TypeFor[syntax.Block]() || v.Type() == reflect.TypeFor[syntax.Type]():
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, fieldsOf(v.Index(i)))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, fieldsOf(v.Field(i)))
		}
	default:
		return fmt.Sprintf("%#v", v)
	}
	return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
}

// paramTypes lists the checked types, which meaning leaves out since their layout may change.
func paramTypes(m *machine.Machine) (list []string) {
	for _, e := range m.Events {
		for _, p := range e.Params {
			list = append(list, p.Type.String())
		}
	}
	return list
}

// requireRoundTrip holds that a printed tree is already formatted, and compiles to the same machine.
func requireRoundTrip(t require.TestingT, before *dsl.Result) {
	// The printer must do without the source and its comments.
	printed, err := format.Tree(&syntax.File{Imports: before.Syntax.Imports, Machine: before.Syntax.Machine})
	require.NoError(t, err)
	require.Equal(t, formatted(t, string(printed)), string(printed))
	after := dsl.Compile(printed, dsl.Options{})
	require.Equal(t, meaning(before.Syntax.Stmts()), meaning(after.Syntax.Stmts()))
	require.Len(t, after.Findings, len(before.Findings))
	if before.Machine != nil {
		require.Empty(t, diff.Compare(before.Machine, after.Machine))
		require.Equal(t, string(table.Text(before.Machine)), string(table.Text(after.Machine)))
		require.Equal(t, paramTypes(before.Machine), paramTypes(after.Machine))
	}
	again, err := format.Tree(after.Syntax)
	require.NoError(t, err)
	require.Equal(t, string(printed), string(again))
}

func TestRandomMachinesPrintAsThemselves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := &drawer{t: t}
		text := withLongNames(d, machines.Draw(t, "machine")).String()
		if d.chance(50) {
			text = scramble(d, text, pick(d, []int{4, 30}))
		}
		requireRoundTrip(t, dsl.Compile([]byte(text), dsl.Options{}))
	})
}

// repositoryFiles returns each .fsm file in the repository, with those inside test scripts.
func repositoryFiles(t *testing.T) map[string][]byte {
	files := map[string][]byte{}
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		ext := filepath.Ext(path)
		if err != nil || entry.IsDir() || ext != ".fsm" && ext != ".txtar" {
			return err
		}
		content, err := os.ReadFile(path)
		if ext == ".fsm" {
			files[path] = content
			return err
		}
		for _, file := range txtar.Parse(content).Files {
			if filepath.Ext(file.Name) == ".fsm" {
				files[path+":"+file.Name] = file.Data
			}
		}
		return err
	})
	require.NoError(t, err)
	return files
}

func TestEveryMachineInTheRepositoryPrintsAsItself(t *testing.T) {
	machines := 0
	for path, content := range repositoryFiles(t) {
		before := dsl.Compile(content, dsl.Options{})
		if before.Machine == nil {
			continue // Many scripts are about mistakes.
		}
		machines++
		t.Run(path, func(t *testing.T) { requireRoundTrip(t, before) })
	}
	assert.Greater(t, machines, 50)
}
