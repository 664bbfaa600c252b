package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Text returns aligned columns, a block for each state.
func Text(m *machine.Machine) []byte {
	var out bytes.Buffer
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	origins := newOrigins()
	initial := m.InitialEntry().Leaves()
	for i, source := range m.Sources {
		if i > 0 {
			_, _ = fmt.Fprintln(w)
		}
		_, _ = fmt.Fprintln(w, heading(source, slices.Contains(initial, source)))
		for _, r := range rowsOf(m, source) {
			line := r.decision()
			if from := origins.of(r); from != "" {
				line += "  (" + from + ")"
			}
			_, _ = fmt.Fprintf(w, "  %s\t%s\n", r.trigger(), line)
		}
	}
	_ = w.Flush() // A buffer cannot fail.
	return out.Bytes()
}

// Markdown returns one table for all the states.
func Markdown(m *machine.Machine) []byte {
	var out bytes.Buffer
	out.WriteString("| State | Event | Decision | Origin |\n| --- | --- | --- | --- |\n")
	escape := strings.NewReplacer("_", `\_`).Replace
	// These two would end a code span or a cell. Only a reason can hold them, and it is a quoted string.
	escapeCode := strings.NewReplacer("`", `\x60`, "|", `\x7c`).Replace
	origins := newOrigins()
	for _, source := range m.Sources {
		for _, r := range rowsOf(m, source) {
			fmt.Fprintf(&out, "| `%s` | `%s` | `%s` | %s |\n", source.Name, r.trigger(), escapeCode(r.decision()), escape(origins.of(r)))
		}
	}
	return out.Bytes()
}

// heading returns a state's name, followed by what is notable about it.
func heading(source *machine.State, isInitial bool) string {
	var marks []string
	if isInitial {
		marks = append(marks, "initial")
	}
	if source.Final {
		marks = append(marks, "final")
	}
	if source.Parallel {
		marks = append(marks, "parallel")
	}
	if source.Depth > 1 {
		marks = append(marks, "in "+source.Parent.Name)
	}
	for _, t := range source.RunningTimeouts() {
		marks = append(marks, t.String())
	}
	for _, s := range slices.Backward(source.InheritsFrom()) {
		for _, job := range s.Jobs {
			marks = append(marks, job.String())
		}
	}
	if marks == nil {
		return source.Name
	}
	return source.Name + " (" + strings.Join(marks, ", ") + ")"
}
