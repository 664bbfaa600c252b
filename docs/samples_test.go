package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

func TestSampleMachinesHaveNoFindings(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	require.NoError(t, err)
	samples := 0
	for _, page := range append(pages, "../README.md") {
		for _, block := range regexp.MustCompile("(?s)```fsm\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
			r := dsl.Compile([]byte(block[1]), dsl.Options{})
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
