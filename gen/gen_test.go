package gen_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen"
)

const door = `// Porte est une porte: дверь, 扉.
machine Porte {
	initial Fermé
	event 押す(force int)
	/* Deux
	   lignes */
	state Fermé {
		on 押す do 試す -> Fermé | Открыто // Ça coince.
	}
	final state Открыто { ignore 押す }
}
`

func generate(t *testing.T, text string) []gen.File {
	t.Helper()
	r := dsl.Compile([]byte(text), dsl.Options{Strict: true})
	require.Empty(t, r.Findings)
	pkg := &goname.Package{Name: "porte"}
	files, err := gen.Generate(gen.Job{Machine: r.Machine, Content: []byte(text), Source: "porte.fsm", Home: pkg, Tests: pkg})
	require.NoError(t, err)
	return files
}

func TestFilesAsPeopleSaveThemGiveTheSameOutput(t *testing.T) {
	want := generate(t, door)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(door, "\n", "\r\n"),
		"byte-order mark": "\uFEFF" + door,
		"spaces":          strings.ReplaceAll(door, "\t", "    "),
		"trailing blanks": strings.ReplaceAll(door, "\n", " \t\n") + "\n\n",
		"no last newline": strings.TrimSpace(door),
		"pasted spaces":   strings.ReplaceAll(door, "\t", "\u00a0\u00a0"),
	} {
		assert.Equal(t, want, generate(t, text), name)
	}

	// These differ in the driver's fingerprint of the file, and in nothing else.
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(door)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"UTF-16":             utf16,
		"CR":                 strings.ReplaceAll(door, "\n", "\r"),
		"decomposed accents": strings.Replace(door, "Fermé", "Ferme\u0301", 2),
	} {
		got := generate(t, text)
		assert.Equal(t, []gen.File{want[0], want[2]}, []gen.File{got[0], got[2]}, name)
	}
}

func TestCommentsAndCallersReachTheGo(t *testing.T) {
	code := string(generate(t, door)[0].Content)
	assert.Contains(t, code, "// Porte est une porte: дверь, 扉.\n")
	assert.Contains(t, code, "\t// Deux\n\t// lignes\n\tStateFermé")
	assert.Contains(t, code, "\t//   - Fermé on 押す { Fermé -> Fermé; Открыто -> Открыто }. Ça coince.\n\tX試す(")
}
