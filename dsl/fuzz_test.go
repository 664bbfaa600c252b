package dsl_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen"
)

// FuzzCompile holds that any bytes give either an error that points into the file, or a machine that generates.
func FuzzCompile(f *testing.F) {
	for _, path := range []string{"../examples/order/order.fsm", "../tests/steps/steps.fsm", "testdata/statechart.fsm"} {
		content, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(content)
	}
	f.Add([]byte("parallel machine M { event A; state R { initial S; state S { on A -> history R + T } }; state T { defer A if in S; ignore A } }"))
	scripts, err := os.ReadDir("../cmd/fsmgen/testdata/diagnostics")
	require.NoError(f, err)
	for _, script := range scripts {
		archive, err := txtar.ParseFile("../cmd/fsmgen/testdata/diagnostics/" + script.Name())
		require.NoError(f, err)
		for _, file := range archive.Files[:len(archive.Files)-1] {
			f.Add(file.Data)
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		r := dsl.Compile(content, dsl.Options{Strict: len(content)%4 == 0})
		require.Equal(t, r.Machine == nil, r.Findings.HasErrors())
		for _, d := range r.Findings {
			require.Positive(t, d.Span.Start.Line)
			require.LessOrEqual(t, d.Span.End.Offset, len(r.Syntax.Source))
			require.NotEmpty(t, d.Fix)
		}
		require.NotContains(t, string(r.Findings.Text("f.fsm", r.Syntax.Source)), "\x1b")
		if r.Machine != nil {
			pkg := &goname.Package{Name: "p"}
			_, err := gen.Generate(gen.Job{Machine: r.Machine, Source: "f.fsm", Home: pkg, Tests: pkg})
			require.NoError(t, err)
		}
	})
}
