package bench

import (
	"bufio"
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

const pipeline = `tr -s '[:space:]' '\n' <"$1" | sort | uniq -c | sort -rn >"$2"`

// writeText writes 100 MB of words, each made from a number that pick draws.
func writeText(b *testing.B, path string, pick func(*rand.Rand) func() uint64) {
	b.Helper()
	next, text := pick(rand.New(rand.NewPCG(1, 2))), make([]byte, 0, 101e6)
	for words := 1; len(text) < 100e6; words++ {
		// Common words come out short, as in a language.
		for n := next()*131 + 7; n > 0; n /= 26 {
			text = append(text, byte('a'+n%26))
		}
		text = append(text, " \n"[min(words%12, 1)^1])
	}
	// Flushed now, it does not slow a later flush.
	must(b, errors.Join(os.WriteFile(path, text, 0o666), commit.Flush(path)))
}

func sortedLines(b *testing.B, path string, tidy func(line string) string) (lines []string) {
	b.Helper()
	content, err := os.ReadFile(path)
	must(b, err)
	for scanner := bufio.NewScanner(bytes.NewReader(content)); scanner.Scan(); {
		lines = append(lines, tidy(scanner.Text()))
	}
	slices.Sort(lines)
	return lines
}

func run(b *testing.B, name string, args ...string) {
	b.Helper()
	command := exec.Command(name, args...)
	command.Env = append(os.Environ(), "LC_ALL=C")
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", name, err, output)
	}
}

func BenchmarkWordCount(b *testing.B) {
	dir := b.TempDir()
	program, text, ours, theirs := filepath.Join(dir, "wordcount"), filepath.Join(dir, "text"), filepath.Join(dir, "ours"), filepath.Join(dir, "theirs")
	run(b, "go", "-C", "../..", "build", "-o", program, "./examples/wordcount")
	count := func(b *testing.B, args ...string) {
		must(b, os.RemoveAll(ours))
		run(b, program, append(args, "--out", ours, text)...)
	}
	for _, c := range []struct {
		name string
		pick func(*rand.Rand) func() uint64
	}{
		{"zipf", func(r *rand.Rand) func() uint64 { return rand.NewZipf(r, 1.1, 2, 500_000).Uint64 }},
		{"all-different", func(r *rand.Rand) func() uint64 { return func() uint64 { return r.Uint64N(1 << 40) } }},
	} {
		writeText(b, text, c.pick)
		b.Run(c.name+"/journal", func(b *testing.B) {
			with, without, ratio := inTurns(b, func() { count(b, "--state", b.TempDir()) }, func() { count(b) })
			b.ReportMetric(with/1e9, "s/with")
			b.ReportMetric(without/1e9, "s/without")
			b.ReportMetric(ratio, "with/without")
		})
		b.Run(c.name+"/pipeline", func(b *testing.B) {
			slow, fast, ratio := inTurns(b, func() { run(b, "sh", "-c", pipeline, "sh", text, theirs) }, func() { count(b) })
			got := sortedLines(b, filepath.Join(ours, "part-00000"), func(line string) string { return line })
			want := sortedLines(b, theirs, func(line string) string {
				count, word, _ := strings.Cut(strings.TrimSpace(line), " ")
				return word + "\t" + count
			})
			if !slices.Equal(got, want) {
				b.Fatalf("the counts differ: %d lines, against the pipeline's %d", len(got), len(want))
			}
			b.ReportMetric(float64(len(got)), "words")
			b.ReportMetric(fast/1e9, "s/wordcount")
			b.ReportMetric(slow/1e9, "s/pipeline")
			b.ReportMetric(ratio, "pipeline/wordcount")
		})
	}
}
