package gocode

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

// This file prints the tables that have a line for each (state, event) pair: the transition table
// with its branches, and the test rows.
//
// They can have a million lines, on which jennifer and gofmt would spend most of the generator's
// time and memory. So they are written as text, in the layout that gofmt would give them, and their
// sections skip gofmt. Where that layout is hard to predict, the canLayOut functions return false
// and gofmt runs after all. The tests in tests/random check that gofmt would change nothing.
//
// Each printer yields its table in pieces, so that no second copy of the whole text is held in memory.

// canLayOutTable reports whether gofmt is sure to line up the values of each row, which it may not do after a long key.
func canLayOutTable(p *plan.Machine) bool {
	const longestAlignedKey = 40
	return !slices.ContainsFunc(p.Events, func(e plan.Event) bool { return len(e.Kind) > longestAlignedKey })
}

// canLayOutCases reports whether each row fits on a line. A payload type such as a struct can take several.
func canLayOutCases(p *plan.Cases) bool {
	return !slices.ContainsFunc(p.Rows, func(row plan.Case) bool { return strings.Contains(row.Event, "\n") })
}

// printLiteral prints the braces of a composite literal, with the lines that write gives for each item between them.
func printLiteral[T any](items []T, indent string, write func(*strings.Builder, T)) iter.Seq[string] {
	return func(yield func(string) bool) {
		if len(items) == 0 {
			yield("{}")
			return
		}
		const pieceSize = 32 << 10
		var out strings.Builder
		out.WriteString("{\n")
		for _, item := range items {
			write(&out, item)
			if out.Len() < pieceSize {
				continue
			}
			if !yield(out.String()) {
				return
			}
			out.Reset()
			out.Grow(2 * pieceSize)
		}
		yield(out.String() + indent + "}")
	}
}

// printTable prints the transition table.
func printTable(p *plan.Machine) iter.Seq[string] {
	var entries []entry
	return printLiteral(p.Table.Rows, "", func(out *strings.Builder, row plan.Row) {
		entries = entries[:0]
		for _, cell := range row.Cells {
			entries = append(entries, entry{
				key:     p.Events[cell.Event].Kind,
				value:   "{do: " + cell.Action.Name + ", " + targetFields(cell.Target) + "}",
				comment: describeChoice(cell.Target.Choice),
			})
		}
		out.WriteString("\t" + row.State + ": {\n")
		writeAligned(out, "\t\t", entries)
		out.WriteString("\t},\n")
	})
}

// printBranches prints the array that has the target of each outcome.
func printBranches(choices []*plan.Choice) iter.Seq[string] {
	var entries []entry
	return printLiteral(choices, "", func(out *strings.Builder, choice *plan.Choice) {
		entries = entries[:0]
		for i, branch := range choice.Branches {
			entries = append(entries, entry{
				key:     strconv.Itoa(choice.Start + i),
				value:   "{" + targetFields(&branch.Target) + "}",
				comment: branch.Outcome,
			})
		}
		out.WriteString("\t// " + choice.Hook + "\n")
		writeAligned(out, "\t", entries)
	})
}

// targetFields returns the fields of a cell that say where it leads.
func targetFields(t *plan.Target) string {
	if t.Choice != nil {
		return "branches: " + strconv.Itoa(t.Choice.Start)
	}
	if t.Reason != 0 {
		return "reason: " + strconv.Itoa(t.Reason)
	}
	if t.State == "" {
		return ""
	}
	return "to: " + t.State + optionalField("exit", t.Exit) + optionalField("enter", t.Enter) + optionalField("timers", t.Timers)
}

func optionalField(name string, value int) string {
	if value == 0 {
		return ""
	}
	return ", " + name + ": " + strconv.Itoa(value)
}

// describeChoice says where each outcome leads, so that the reader need not look up the branches.
func describeChoice(choice *plan.Choice) string {
	if choice == nil {
		return ""
	}
	ends := make([]string, len(choice.Branches))
	for i, branch := range choice.Branches {
		ends[i] = branch.Outcome + " -> " + branch.TargetName
	}
	return strings.Join(ends, "; ")
}

// entry is one line of a composite literal: `key: value, // comment`.
type entry struct{ key, value, comment string }

// writeAligned writes entries as gofmt does. All values line up, and so do the comments of consecutive lines.
func writeAligned(out *strings.Builder, indent string, entries []entry) {
	keyWidth := 0
	for _, e := range entries {
		keyWidth = max(keyWidth, utf8.RuneCountInString(e.key))
	}
	valueWidth := 0
	for i, e := range entries {
		out.WriteString(indent)
		writePadded(out, e.key, ": ", keyWidth)
		if e.comment == "" {
			out.WriteString(e.value)
			out.WriteString(",\n")
			continue
		}
		if i == 0 || entries[i-1].comment == "" {
			valueWidth = widestCommentedValue(entries[i:])
		}
		writePadded(out, e.value, ", ", valueWidth)
		out.WriteString("// " + e.comment + "\n")
	}
}

// widestCommentedValue measures the entries up to the first that has no comment.
func widestCommentedValue(entries []entry) int {
	width := 0
	for _, e := range entries {
		if e.comment == "" {
			break
		}
		width = max(width, utf8.RuneCountInString(e.value))
	}
	return width
}

// writePadded writes text and a separator, and then as many spaces as text is shorter than width.
func writePadded(out *strings.Builder, text, separator string, width int) {
	out.WriteString(text)
	out.WriteString(separator)
	out.WriteString(strings.Repeat(" ", width-utf8.RuneCountInString(text)))
}

// printTestRows prints the first test table.
func printTestRows(p *plan.Cases) iter.Seq[string] {
	return printLiteral(p.Rows, "\t", func(out *strings.Builder, row plan.Case) {
		out.WriteString("\t\t" + testRow(row) + "\n")
	})
}

// printSuggestions prints the rows that the driver of a statechart suggests, each after the key of its arc.
func printSuggestions(p *plan.Driver) iter.Seq[string] {
	return printLiteral(p.Rows, "", func(out *strings.Builder, row plan.Case) {
		row.Skip = "" // The reason is about the stubs, which the user has replaced.
		key := []string{strconv.Quote(row.Key.Source), row.Key.Kind, strconv.Quote(row.Key.Guard), strconv.Quote(row.Key.Outcome)}
		out.WriteString("\t{" + p.Names["fsmArcKey"] + "{" + strings.Join(key, ", ") + "}, " + strconv.Quote(testRow(row)) + "},\n")
	})
}

// testRow returns the code of one row of a test table.
func testRow(row plan.Case) string {
	fields := []string{"From: " + row.From}
	addCode := func(name, code string) {
		if code != "" {
			fields = append(fields, name+": "+code)
		}
	}
	addText := func(name, text string) {
		if text != "" {
			addCode(name, strconv.Quote(text))
		}
	}
	addCode("Event", row.Event)
	if row.NamesSource {
		addText("Source", row.Key.Source)
	}
	addText("Guard", row.Key.Guard)
	addText("Outcome", row.Key.Outcome)
	if row.OneStep {
		addCode("OneStep", "true")
	}
	addCode("Want", row.Want)
	addCode("WantErr", row.WantErr)
	addText("Skip", row.Skip)
	return "{" + strings.Join(fields, ", ") + "},"
}
