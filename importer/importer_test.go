package importer_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/importer"
)

var update = flag.Bool("update", false, "rewrite each sample's `want` file; read them before you keep them")

// sample is an archive in testdata. Its first file is imported, and its last, `want`, has the result.
// The others are the rest of a Go program, in folders that are named after their import paths.
type sample struct {
	path string
	*txtar.Archive
}

func samples(t testing.TB) (list []sample) {
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		require.NoError(t, err)
		list = append(list, sample{path, archive})
	}
	return list
}

// importAs imports the sample after passing each of its files through save.
func (s sample) importAs(save func(content []byte) []byte) importer.Result {
	main := s.Files[0]
	return importer.New().Import(importer.File{Path: main.Name, Content: save(main.Data)}, func(importPath string) (files []importer.File) {
		for _, file := range s.Files[1 : len(s.Files)-1] {
			if path.Dir(file.Name) == path.Clean(importPath) {
				files = append(files, importer.File{Path: file.Name, Content: save(file.Data)})
			}
		}
		return files
	})
}

// printed returns the place and code of each finding, and the machines. The message of a warning is in its machine.
func printed(result importer.Result) string {
	var text strings.Builder
	for _, report := range result.Reports {
		for _, finding := range report.Findings {
			fmt.Fprintf(&text, "%s:%d: %s\n", report.Path, finding.Span.Start.Line, finding.Code)
		}
	}
	for _, m := range result.Machines {
		fmt.Fprintf(&text, "\n# %s, %d undecided\n%s", m.FileName, m.Undecided, m.Text)
	}
	return text.String()
}

// requireSound checks what must hold of every result.
func requireSound(t *testing.T, result importer.Result) {
	t.Helper()
	for _, m := range result.Machines {
		compiled := dsl.Compile(m.Text, dsl.Options{})
		require.NotNil(t, compiled.Machine, "%s", m.Text)
		formatted, _, _ := format.Source(m.Text)
		require.Equal(t, string(m.Text), string(formatted))
	}
	hasError := slices.ContainsFunc(result.Reports, func(r importer.Report) bool { return r.Findings.HasErrors() })
	require.Equal(t, result.Machines == nil, hasError)
}

func TestSamples(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			result := s.importAs(bytes.Clone)
			requireSound(t, result)
			if result.Machines == nil {
				t.Fatalf("%s", result.Reports[0].Findings.Text(s.path, result.Reports[0].Text))
			}
			want := &s.Files[len(s.Files)-1]
			if *update {
				want.Data = []byte(printed(result))
				require.NoError(t, os.WriteFile(s.path, txtar.Format(s.Archive), 0o666))
			}
			assert.Equal(t, string(want.Data), printed(result))
		})
	}
}

func TestTheWayThatAFileIsSavedDoesNotMatter(t *testing.T) {
	replace := func(pattern, with string) func([]byte) []byte {
		return func(content []byte) []byte { return regexp.MustCompile(pattern).ReplaceAll(content, []byte(with)) }
	}
	ways := map[string]func([]byte) []byte{
		"CRLF":                  replace("\n", "\r\n"),
		"byte-order mark":       replace(`\A`, "\ufeff"),
		"no last line end":      replace(`\n\z`, ""),
		"spaces at line ends":   replace("\n", " \t\n"),
		"tabs become spaces":    replace("\t", "    "),
		"indented twice as far": replace(`(?m)^\t+`, "$0$0"),
		"UTF-16": func(content []byte) []byte {
			encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(content)
			require.NoError(t, err)
			return encoded
		},
	}
	for _, s := range samples(t) {
		want := printed(s.importAs(bytes.Clone))
		for name, save := range ways {
			assert.Equal(t, want, printed(s.importAs(save)), "%s, %s", s.path, name)
		}
	}
}

func TestXMLMayDeclareLatin1(t *testing.T) {
	content := "<?xml version='1.0' encoding='ISO-8859-1'?><scxml><state id='pr\xeat'/></scxml>"
	assert.Contains(t, printed(importText("m.scxml", content)), `state Prêt as "prêt"`)
}

func TestTheOrderOfKeysInJSONDoesNotMatter(t *testing.T) {
	one := `{"id": "m", "initial": "b", "states": {"a": {"entry": "x", "on": {"GO": {"guard": "g", "target": "b"}}}, "b": {"type": "final"}}}`
	other := `{"states": {"a": {"on": {"GO": {"target": "b", "guard": "g"}}, "entry": "x"}, "b": {"type": "final"}}, "initial": "b", "id": "m"}`
	assert.Contains(t, printed(importText("m.json", one)), "on GO if G -> B")
	assert.Equal(t, printed(importText("m.json", one)), printed(importText("m.json", other)))
}

func TestMachinesOfOneRunGetNamesOfTheirOwn(t *testing.T) {
	im := importer.New()
	var names []string
	for _, path := range []string{"a/tcp-link.mmd", "b/TCPLink.mmd"} {
		for _, m := range im.Import(importer.File{Path: path, Content: []byte("stateDiagram\n[*] --> A")}, nil).Machines {
			names = append(names, m.Name, m.FileName)
		}
	}
	assert.Equal(t, []string{"TcpLink", "tcp_link.fsm", "TCPLink2", "tcp_link2.fsm"}, names)
}

func importText(path, content string) importer.Result {
	return importer.New().Import(importer.File{Path: path, Content: []byte(content)}, nil)
}

// FuzzImport checks that any input gives either an error or a sound machine.
func FuzzImport(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(filepath.Ext(s.Files[0].Name), string(s.Files[0].Data))
	}
	f.Fuzz(func(t *testing.T, extension, content string) {
		result := importText("m"+extension, content)
		requireSound(t, result)
		for _, report := range result.Reports {
			text := string(report.Findings.Text(report.Path, report.Text))
			// The importer must have mended whatever the compiler objects to, unless that is a limit.
			if !strings.Contains(text, "[limit]") {
				require.NotContains(t, text, "cannot be written as a .fsm file")
			}
		}
	})
}
