package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/internal/scripts"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"fsmgen": main}) }

func TestCommands(t *testing.T) { scripts.Run(t, "testdata/commands") }

func TestDiagnostics(t *testing.T) { scripts.Run(t, "testdata/diagnostics") }

func TestEveryCodeHasAScriptAndDocs(t *testing.T) {
	read := func(path string) string {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(content)
	}
	docs := read("../../docs/diagnostics.md")
	codes := regexp.MustCompile(`Code = "(.+)"`).FindAllStringSubmatch(read("../../dsl/diag/codes.go"), -1)
	require.NotEmpty(t, codes)
	for _, match := range codes {
		assert.Contains(t, read("testdata/diagnostics/"+match[1]+".txtar"), match[1]+"]")
		assert.Contains(t, docs, "| `"+match[1]+"` |")
	}
}
