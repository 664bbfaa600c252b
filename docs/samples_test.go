package docs

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen/gocode"
	"github.com/fsmgen/fsmgen/internal/scripts"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// pages are by their paths from the top of the repository.
func pages(t *testing.T) []string {
	all, err := fs.Glob(os.DirFS(".."), "docs/*.md")
	require.NoError(t, err)
	return append(all, "README.md")
}

func TestSampleMachinesHaveNoFindings(t *testing.T) {
	samples := 0
	for _, page := range pages(t) {
		for i, block := range scripts.Blocks(read(t, "../"+page), "fsm") {
			if page == "docs/tutorial.md" && i == 0 {
				continue // It leaves a pair out on purpose, and tests/testdata/tutorial.txtar checks the message.
			}
			r := dsl.Compile([]byte(block), dsl.Options{})
			assert.Empty(t, string(r.Findings.Text(page, r.Syntax.Source)))
			samples++
		}
	}
	assert.Greater(t, samples, 1)
}

func TestReadmeShowsTheMachineThatIsDrawnAndItsRealMessage(t *testing.T) {
	readme, door := read(t, "../README.md"), read(t, "door.fsm")
	assert.Contains(t, readme, door)
	r := dsl.Compile([]byte(strings.Replace(door, "reject Pull", "", 1)), dsl.Options{})
	assert.Contains(t, readme, "```text\n"+string(r.Findings.Text("door.fsm", r.Syntax.Source))+"```")
}

// generate returns the Go of each machine on a page, in a package that is named after the machine.
func generate(t *testing.T, page string) string {
	var all []byte
	for _, block := range scripts.Blocks(read(t, page), "fsm") {
		m := dsl.Compile([]byte(block), dsl.Options{}).Machine
		require.NotNil(t, m, block)
		name := strings.ToLower(m.Name)
		code, err := gocode.Machine(m, &goname.Package{Name: name}, name+".fsm")
		require.NoError(t, err)
		all = append(all, code...)
	}
	return string(all)
}

// A sample is pasted into a script that compiles it, or else each of its lines stands in Go that is compiled.
func TestEveryGoSampleIsCompiled(t *testing.T) {
	generated := generate(t, "language.md") + generate(t, "statecharts.md") + read(t, "../tests/statecharts/statecharts_fsm.go")
	compiled := strings.Join(strings.Fields(generated+read(t, "../contrib/temporal/example_test.go")+
		read(t, "../tests/testdata/newcomer.txtar")+read(t, "../tests/testdata/vendor.txtar")+read(t, "../tests/testdata/samples.txtar")+
		read(t, "../tests/testdata/tutorial.txtar")+read(t, "../tests/integration/shop/shop.go")+read(t, "../tests/integration/imported/manual_test.go")), " ")
	for _, page := range pages(t) {
		if page == "docs/recipes.md" {
			continue // It has a stricter test of its own.
		}
		for i, block := range scripts.Blocks(read(t, "../"+page), "go") {
			if strings.Contains(compiled, fmt.Sprintf("<<%s go %d>>", page, i+1)) {
				continue
			}
			for line := range strings.Lines(block) {
				code, _, _ := strings.Cut(strings.ReplaceAll(line, "{ ... }", ""), " // ")
				assert.True(t, strings.Contains(compiled, strings.Join(strings.Fields(code), " ")), "%s: %s", page, line)
			}
		}
	}
}

func TestStatechartsPictureIsOfItsSample(t *testing.T) {
	assert.Contains(t, read(t, "statecharts.md"), "```fsm\n"+read(t, "client.fsm")+"```")
}
