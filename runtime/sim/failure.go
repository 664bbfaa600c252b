package sim

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

// Failure is a run that went wrong. As JSON it is a [story.Story], which fsmdraw can draw.
type Failure struct {
	Kind    Kind
	Message string
	// Seed repeats a random run, through FSMGEN_SIM_SEED or FirstSeed. A run that a search
	// has found has Replay instead, which repeats it through FSMGEN_SIM_REPLAY or [Replay].
	Seed   uint64
	Replay string
	// Trace is the simplest run found with the same fault. It has a line for each thing that happened.
	Trace []string
	// Steps has the same run as data, with one step for each line. A step refers to Participants by index.
	Steps        []story.Step
	Participants []story.Participant
	// Cycle is the number of lines at the end of the trace that can repeat for ever, or 0.
	Cycle int
	// Stack is set for a panic. It is left out of the JSON.
	Stack []byte
}

// longestTrace is how many lines of a trace Error shows. Half are from its start, and half from its end.
const longestTrace = 80

func (f *Failure) Error() string {
	var text strings.Builder
	s := f.story()
	text.WriteString(s.Headline() + "\n")
	const firstHidden = longestTrace / 2
	hidden := len(f.Trace) - longestTrace
	for i, line := range f.Trace {
		if i == len(f.Trace)-f.Cycle {
			text.WriteString("      and then, again and again:\n")
		}
		switch {
		case i < firstHidden || i >= firstHidden+hidden:
			fmt.Fprintf(&text, "%4d  %s\n", i+1, line)
		case i == firstHidden:
			fmt.Fprintf(&text, "      (%d more)\n", hidden)
		}
	}
	fmt.Fprintf(&text, "%sreplay it with %s", f.Stack, s.Setting())
	return text.String()
}

// MarshalJSON returns the failure in the format that [story.Parse] reads.
func (f *Failure) MarshalJSON() ([]byte, error) { return json.Marshal(f.story()) }

func (f *Failure) story() *story.Story {
	return &story.Story{
		Format:       story.Format,
		Kind:         string(f.Kind),
		Message:      f.Message,
		Seed:         f.Seed,
		Replay:       f.Replay,
		Participants: f.Participants,
		Steps:        f.Steps,
		Cycle:        f.Cycle,
	}
}
