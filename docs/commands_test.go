package docs

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/internal/scripts"
)

// notInAScript says what becomes of the other sh blocks.
var notInAScript = map[string]string{
	"README.md 1":        "it runs this test",
	"docs/editors.md 1":  "it needs VS Code, and nothing runs it",
	"docs/pgx.md 1":      "contrib/pgxstore runs it",
	"docs/temporal.md 1": "contrib/temporal/wordcount runs it",
	"docs/temporal.md 2": "contrib/temporal/wordcount runs it",
}

func TestEveryShellBlockIsRun(t *testing.T) {
	script := read(t, "../tests/testdata/manual.txtar") + read(t, "../tests/testdata/newcomer.txtar") +
		read(t, "../tests/testdata/tutorial.txtar")
	for _, page := range slices.DeleteFunc(pages(t), func(page string) bool { return page == "docs/performance.md" }) {
		for i := range scripts.Blocks(read(t, "../"+page), "sh") {
			if block := fmt.Sprint(page, " ", i+1); notInAScript[block] == "" {
				assert.True(t, regexp.MustCompile(`(?m)^(! )?shell `+block+`\b`).MatchString(script), "no script runs block %s", block)
			}
		}
	}
}

// Benchmarks take too long to run here.
func TestPerformanceCommandsPickEveryBenchmarkAndNoOther(t *testing.T) {
	unpicked := map[string]string{}
	for _, module := range []string{"tests/bench", "contrib/temporal"} {
		files, err := filepath.Glob("../" + module + "/*_test.go")
		require.NoError(t, err)
		for _, file := range files {
			for _, match := range regexp.MustCompile(`func (Benchmark\w+)`).FindAllStringSubmatch(read(t, file), -1) {
				unpicked[match[1]] = module
			}
		}
	}
	require.NotEmpty(t, unpicked)
	for line := range strings.Lines(strings.Join(scripts.Blocks(read(t, "performance.md"), "sh"), "")) {
		command := regexp.MustCompile(`go -C (\S+) test .*-bench '?([\w|]+)`).FindStringSubmatch(line)
		require.NotNil(t, command, line)
		for pattern := range strings.SplitSeq(command[2], "|") {
			before := len(unpicked)
			maps.DeleteFunc(unpicked, func(name, module string) bool { return module == command[1] && strings.Contains(name, pattern) })
			assert.Less(t, len(unpicked), before, "%s picks nothing new", pattern)
		}
	}
	assert.Empty(t, unpicked)
}
