package count

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// plainCount is the answer, worked out the obvious way.
func plainCount(texts ...[]byte) string {
	counts := map[string]int{}
	for _, text := range texts {
		for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n\v\f\r", r) }) {
			counts[string(word)]++
		}
	}
	var lines strings.Builder
	for _, word := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }) {
		fmt.Fprintf(&lines, "%s\t%d\n", word, counts[word])
	}
	return lines.String()
}

func countOf(t *testing.T, inputs ...string) (counts string, status engine.Status) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	r, err := Job{Inputs: inputs, Out: out}.DAG(func(f engine.TaskFunc) engine.TaskFunc { return f }).Start(t.Context())
	require.NoError(t, err)
	require.NoError(t, r.Wait())
	text, err := os.ReadFile(filepath.Join(out, "part-00000"))
	require.NoError(t, err)
	return string(text), r.Status()
}

func randomText(random *rand.Rand, size, longest int, alphabet string) (text []byte) {
	for len(text) < size {
		for range random.IntN(longest + 1) {
			text = append(text, alphabet[random.IntN(len(alphabet))])
		}
		text = append(text, " \t\n\v\f\r"[random.IntN(6)])
	}
	return text[:size]
}

func TestCountsMatchAPlainCountWhereverSplitsFall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, texts := range map[string][][]byte{
		"no files":            nil,
		"no words":            {nil, []byte(" \r\n")},
		"short words":         {randomText(random, 700_000, 2, "ab"), []byte("a"), []byte("b")},
		"bytes of every kind": {randomText(random, 200_000, 11, "\x00\xff\x85"), []byte("\ufeffa\u00a0b \u2003")},
		"words across splits": {randomText(random, 900_000, 200_000, "x"), bytes.Repeat([]byte("y"), 300_000)},
		"one letter a word":   {bytes.Repeat([]byte("a "), minSplitSize), bytes.Repeat([]byte(" a"), minSplitSize+1)},
		"many words":          {randomText(random, 5_000_000, 12, "abcdefgh")},
	} {
		dir := t.TempDir()
		for i, text := range texts {
			require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), text, 0o666))
		}
		got, status := countOf(t, dir)
		assert.True(t, plainCount(texts...) == got, name)
		if sums := status.Vertices[1].Tasks; name == "many words" {
			assert.True(t, sums > 1 && sums < 64, "auto-parallelism chose %d", sums)
		} else {
			assert.Equal(t, 1, sums, name)
		}
	}
}

func TestFoldersAreReadWholeThroughLinks(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "deep", ".out.staging-OLD"), 0o777))
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".my.staging-area"), 0o777))
	for path, text := range map[string]string{
		filepath.Join(dir, ".my.staging-area", ".hidden"): "a", filepath.Join(elsewhere, "x"): "b", filepath.Join(dir, "deep", ".out.staging-OLD", "part"): "c",
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
	require.NoError(t, os.Symlink(elsewhere, filepath.Join(dir, "link")))
	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "deep", "loop")))
	got, _ := countOf(t, dir, filepath.Join(elsewhere, "x"))
	assert.Equal(t, "b\t2\na\t1\n", got)
}
