package random

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/diagram"
	"github.com/fsmgen/fsmgen/importer"
)

func TestMermaidImportsBackToTheSameArcs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := machines.Draw(t, "machine")
		original := dsl.Compile([]byte(s.String()), dsl.Options{}).Machine
		if original == nil {
			t.Skip("Go names clash")
		}
		requireSameArcs(t, original, s.String())
	})
}

func TestTezMachinesImportBackToTheSameArcs(t *testing.T) {
	paths, err := filepath.Glob("../../machines/*.fsm")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		requireSameArcs(t, dsl.Compile(content, dsl.Options{}).Machine, path)
	}
}

func requireSameArcs(t require.TestingT, original *machine.Machine, source string) {
	picture, err := diagram.New(original, diagram.View{})
	require.NoError(t, err)
	mermaid := picture.Mermaid("m.fsm")
	result := importer.New().Import(importer.File{Path: "m.mmd", Content: mermaid}, nil)
	require.NotEmpty(t, result.Machines, "%s\n%s\n%s", result.Reports[0].Findings.Text("m.mmd", ""), source, mermaid)
	text := result.Machines[0].Text
	require.Equal(t, arcsOf(original), arcsOf(dsl.Compile(text, dsl.Options{}).Machine), "%s\n%s\n%s", source, mermaid, text)
}

// arcsOf lists each state with its stored name, and then each arc with its place among the guarded rules.
func arcsOf(m *machine.Machine) (lines []string) {
	// A picture need not show the machine's name.
	m.Root.Name, m.Root.As = "", ""
	for _, s := range m.Scopes() {
		lines = append(lines, fmt.Sprintln(s.Name, s.As, s.Final, s.Parallel, s.Initial))
	}
	for _, source := range m.Sources {
		for _, event := range append([]*machine.Event{nil}, m.Events...) {
			name := machine.AlwaysLabel
			if event != nil {
				name = event.Name
			}
			for rank, rule := range source.Chain(event) {
				for _, arc := range rule.Arcs(source) {
					lines = append(lines, fmt.Sprintln(source.Name, name, rank, conditionsOf(rule), arc.Outcome, "->", endOf(arc)))
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// conditionsOf leaves out the names of guards, since one that is called in two ways becomes two.
func conditionsOf(rule *machine.Rule) string {
	return join(rule.If, ",", func(c machine.Condition) string {
		if c.In != nil {
			return c.String()
		}
		return when(c.Not, "not ") + "guard"
	})
}

func endOf(arc machine.Arc) string {
	switch {
	case arc.To == nil:
		return "reject"
	case arc.Keeps():
		return "stay"
	}
	// A picture shows where an arc ends, but not all the states that it leaves on its way.
	var ends []string
	for _, place := range arc.Places() {
		entry := place.State.Enters(machine.Places{place})
		ends = append(ends, fmt.Sprint(machine.Names(entry.Leaves()), machine.Places(entry.Histories)))
	}
	return fmt.Sprint(ends)
}
