package sequence

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/fsmgen/fsmgen/gen/marker"
	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

// Mermaid returns a sequenceDiagram, with any cycle as a loop. source names the story's file.
func Mermaid(s *story.Story, source string) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%%%% %s\nsequenceDiagram\n", marker.Line(source))
	participants := s.Participants
	if len(participants) == 0 {
		participants = []story.Participant{{Role: story.Scenario, Name: "the scenario"}} // The last note needs a place.
	}
	for i, p := range participants {
		fmt.Fprintf(&out, "    participant p%d as %s\n", i, escape(p.Name))
	}
	for i, p := range participants {
		if p.State != "" {
			fmt.Fprintf(&out, "    Note over p%d: in %s\n", i, escape(p.State))
		}
	}

	indent := "    "
	for i, step := range s.Steps {
		if i == s.CycleStart() {
			out.WriteString("    loop again and again\n")
			indent += "    "
		}
		fmt.Fprintf(&out, "%s%s: %d. %s\n", indent, shapeOf(step), i+1, escape(step.Text))
	}
	if s.Cycle > 0 {
		out.WriteString("    end\n")
	}
	fmt.Fprintf(&out, "    Note over p0,p%d: %s\n", len(participants)-1, escape(s.Headline()))
	fmt.Fprintf(&out, "    %%%% Replay it with %s\n", s.Command())
	return out.Bytes()
}

// shapeOf returns a step's statement, up to the colon before its text.
func shapeOf(step story.Step) string {
	switch {
	case step.From == step.To:
		return fmt.Sprintf("Note over p%d", step.To)
	case step.Fault == story.Lost:
		return fmt.Sprintf("p%d--xp%d", step.From, step.To)
	}
	return fmt.Sprintf("p%d->>p%d", step.From, step.To)
}

// escape writes as an entity each character that Mermaid might take for syntax or markup.
func escape(text string) string {
	if strings.TrimSpace(text) == "" {
		return "#160;" // Mermaid needs some text, so this is a no-break space.
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || strings.ContainsRune(" ,./_-+()[]", r):
			out.WriteRune(r)
		case unicode.IsControl(r):
			out.WriteByte(' ')
		default:
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
