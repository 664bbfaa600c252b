package plan

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// hasStartWork reports whether entering the initial states does anything but start their time-outs.
func hasStartWork(m *machine.Machine) bool {
	return slices.ContainsFunc(m.InitialEntry().States, func(s *machine.State) bool {
		return len(s.Enter)+len(s.BeforeEnter)+len(s.Jobs)+len(s.Always) > 0
	})
}

// initialEnterHooks lists the enter hooks that a plain machine runs when it starts.
func initialEnterHooks(m *machine.Machine, n *namer) []string {
	var methods []string
	for _, s := range m.InitialEntry().States {
		for _, use := range s.Enter {
			methods = append(methods, n.Hook(use.Hook))
		}
	}
	return methods
}
