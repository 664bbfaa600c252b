package plan

import "github.com/fsmgen/fsmgen/dsl/machine"

// Hook is one method of the Hooks interface.
type Hook struct {
	Name string
	// Doc is the text of its comment, which lists everything that calls it.
	Doc     string
	Params  []Var
	Results []string
}

// OutcomeType is the result type of a hook that chooses between outcomes.
type OutcomeType struct {
	Constants
	Hook string
	// Names has the outcomes' names in the .fsm file, and HookName the hook's.
	HookName string
	Names    []string
}

func hooks(m *machine.Machine, n *namer) []Hook {
	docs := hookDocs(m, n)
	all := make([]Hook, len(m.Hooks))
	for i, h := range m.Hooks {
		ctx := Var{Name: "ctx", Type: n.imported("context", "Context")}
		all[i] = Hook{
			Name:    n.Hook(h),
			Doc:     docs[h],
			Params:  append([]Var{ctx}, n.params(h.Params)...),
			Results: hookResults(h, n),
		}
	}
	return all
}

func hookResults(h *machine.Hook, n *namer) []string {
	switch h.Kind {
	case machine.ArcHook:
		return []string{"error"}
	case machine.ChoiceHook:
		return []string{n.qualify(n.OutcomeType(h)), "error"}
	case machine.GuardHook:
		return []string{"bool", "error"}
	case machine.JobHook:
		results := make([]string, len(h.Results))
		for i, result := range h.Results {
			results[i] = n.goType(result.Type)
		}
		return results
	case machine.DurationHook:
		return []string{n.imported("time", "Duration")}
	default:
		return nil
	}
}

func outcomeTypes(m *machine.Machine, n *namer) []OutcomeType {
	var all []OutcomeType
	for _, h := range m.Hooks {
		if h.Kind != machine.ChoiceHook {
			continue
		}
		var members []Member
		for _, outcome := range h.Outcomes {
			name := n.Outcome(h, outcome)
			members = append(members, Member{Name: name, Doc: docFor(outcome, name, "")})
		}
		all = append(all, OutcomeType{
			Constants: newConstants(n.OutcomeType(h), members),
			Hook:      n.Hook(h),
			HookName:  h.Name,
			Names:     machine.Names(h.Outcomes),
		})
	}
	return all
}
