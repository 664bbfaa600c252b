package engine

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
)

// WriteDOT draws the DAG in Graphviz's DOT language. Each vertex has its state, duration, counts and last error,
// and each edge its records and bytes. The size of the drawing does not depend on the number of tasks.
func (s Status) WriteDOT(w io.Writer) error {
	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) }
	line("digraph {")
	line("\tgraph [label=%s, labelloc=t, fontname=Helvetica]", dotLabel(s.Name, s.State.String()+after(s.Started, s.Ended)))
	line("\tnode [shape=box, style=\"rounded,filled\", fontname=Helvetica]")
	line("\tedge [fontname=Helvetica]")
	// Nodes have numbers for ids, so a user's text appears only in labels.
	ids := make(map[string]int, len(s.Vertices))
	for id, v := range s.Vertices {
		ids[v.Name] = id
		line("\tv%d [label=%s, fillcolor=%q]", id, dotLabel(v.describe(s.Started)...), cmp.Or(fillColors[v.State], "white"))
	}
	for _, e := range s.Edges {
		style := "solid"
		if e.Kind == edge.After {
			style = "dashed"
		}
		line("\tv%d -> v%d [label=%s, style=%s]", ids[e.From], ids[e.To], dotLabel(e.describe()...), style)
	}
	line("}")
	return out.Flush()
}

var fillColors = map[vertex.State]string{
	vertex.StateRunning:     "#cfe2ff",
	vertex.StateCommitting:  "#cfe2ff",
	vertex.StateSucceeded:   "#d1e7dd",
	vertex.StateFailed:      "#f8d7da",
	vertex.StateError:       "#f8d7da",
	vertex.StateTerminating: "#e2e3e5",
	vertex.StateKilled:      "#e2e3e5",
}

// describe returns the lines of a vertex's label. Its duration leaves out earlier runs, and the time between runs.
func (v VertexStatus) describe(runStarted time.Time) []string {
	started := v.Started
	if !started.IsZero() && started.Before(runStarted) {
		started = runStarted
	}
	tasks := "tasks: not yet known"
	if v.Tasks != Deferred {
		counts := listNonZero([]tally{{v.Succeeded, "succeeded"}, {v.Failed, "failed"}, {v.Killed, "killed"}, {v.Recovered, "from history"}})
		tasks = countOf(int64(v.Tasks), "task")
		if counts != "" {
			tasks += ": " + counts
		}
	}
	lines := []string{v.Name, v.State.String() + after(started, v.Ended), tasks}
	attempts := listNonZero([]tally{{v.Running, "running"}, {v.Attempts.Failed, "failed"}, {v.Attempts.Killed, "killed"}, {v.Attempts.Twins, "speculative"}})
	if attempts != "" {
		lines = append(lines, "attempts: "+attempts)
	}
	if len(v.Failures) > 0 {
		last := v.Failures[len(v.Failures)-1]
		lines = append(lines, fmt.Sprintf("task %d, attempt %d: %v", last.Task, last.Attempt, last.Err))
	}
	return lines
}

// describe returns the lines of an edge's label.
func (e EdgeStatus) describe() []string {
	if e.Kind == edge.After {
		return []string{e.Kind.String()}
	}
	lines := []string{e.Kind.String(), countOf(e.Records, "record"), sizeOf(e.Bytes)}
	if e.Uncounted > 0 {
		lines[1] += ", without those of " + countOf(int64(e.Uncounted), "task")
	}
	return lines
}

// tally is a count with the words that follow it.
type tally struct {
	count int
	what  string
}

func listNonZero(tallies []tally) string {
	var parts []string
	for _, t := range tallies {
		if t.count > 0 {
			parts = append(parts, withCommas(int64(t.count))+" "+t.what)
		}
	}
	return strings.Join(parts, ", ")
}

func countOf(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return withCommas(n) + " " + noun + "s"
}

func withCommas(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

func sizeOf(bytes int64) string {
	text := countOf(bytes, "byte")
	size := float64(bytes)
	for _, unit := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size < 1024 {
			break
		}
		size /= 1024
		text = fmt.Sprintf("%.1f %s", size, unit)
	}
	return text
}

// after returns a phrase such as " after 1.23s", with three significant digits. It is empty unless both times are set.
func after(start, end time.Time) string {
	if start.IsZero() || end.IsZero() {
		return ""
	}
	elapsed := end.Sub(start)
	unit := time.Nanosecond
	for elapsed/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return " after " + elapsed.Round(unit).String()
}

// maxLabelLine is the most characters of a line that are drawn.
const maxLabelLine = 100

// dotEscaper keeps Graphviz from reading escapes such as \N, and entities such as &lt;, in a quoted string.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

// dotLabel returns a quoted string that Graphviz draws as these lines. Characters that cannot be drawn become spaces.
func dotLabel(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		runes := []rune(line)
		if len(runes) > maxLabelLine {
			runes = append(runes[:maxLabelLine-1], '…')
		}
		for j, r := range runes {
			if !unicode.IsGraphic(r) {
				runes[j] = ' '
			}
		}
		escaped[i] = dotEscaper.Replace(string(runes))
	}
	return `"` + strings.Join(escaped, `\n`) + `"`
}
