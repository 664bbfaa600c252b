package imported

import (
	"fmt"
	"strings"
	"testing"
)

func TestImportsOfStatelessAgreeWithTheLibrary(t *testing.T) {
	t.Parallel()
	agree(t, func(pkg string, seed int) *source {
		s := &statelessSource{source: newSource(pkg, "github.com/qmuntal/stateless", seed)}
		s.write()
		return s.source
	})
}

// statelessSource writes each callback as a method, whose name its hook then has.
type statelessSource struct {
	*source
	methods []string
}

func (s *statelessSource) write() {
	s.line("type app struct{ w *walk.World }\nfunc Subject(w *walk.World) walk.Subject {\na := app{w}\n_ = a")
	s.line("sm := stateless.NewStateMachine(%s)", s.value("state", s.IntN(s.states)))
	canExitFail := s.oneIn(2)
	hasInitial := map[int]bool{}
	for i := range s.states {
		if i > 0 && s.oneIn(2) {
			parent := s.IntN(i)
			s.line("sm.Configure(%s).SubstateOf(%s)", s.value("state", i), s.value("state", parent))
			if !hasInitial[parent] && s.oneIn(2) {
				hasInitial[parent] = true
				s.line("sm.Configure(%s).InitialTransition(%s)", s.value("state", parent), s.value("state", i))
			}
		}
		s.line("c%d := sm.Configure(%s)\n_ = c%[1]d", i, s.value("state", i))
		if s.oneIn(2) {
			s.line("c%d.OnEntry(%s).OnExit(%s)", i, s.action(false), s.action(canExitFail))
		}
		for event := range s.events {
			s.writeRules(i, event)
		}
	}
	if s.oneIn(3) {
		s.line("sm.OnTransitioned(%s)", s.method("Observe", `(context.Context, stateless.Transition) { _ = a.w.Run("NAME") }`))
	}
	var triggers []string
	for event := range s.events {
		triggers = append(triggers, s.value("event", event))
	}
	s.line("return walk.Stateless(sm, %s)\n}\n%s", strings.Join(triggers, ", "), strings.Join(s.methods, "\n"))
}

// writeRules writes transitions whose guards exclude each other, as the library demands.
func (s *statelessSource) writeRules(state, event int) {
	const guardText = `(context.Context, ...any) bool { return a.w.Holds("NAME") }`
	switch {
	case s.oneIn(2) && state != event%s.states:
	case s.oneIn(2):
		s.writeRule(state, event, "")
	default:
		guard := s.method("Guard", guardText)
		s.writeRule(state, event, ", "+guard)
		if s.oneIn(2) {
			denial := "Not" + strings.TrimPrefix(guard, "a.")
			s.methods = append(s.methods, "func (a app) "+denial+strings.ReplaceAll(guardText, "NAME", denial))
			s.writeRule(state, event, ", a."+denial+", "+s.method("Guard", guardText))
		}
	}
}

func (s *statelessSource) writeRule(state, event int, guards string) {
	trigger := s.value("event", event)
	other := (state + 1 + s.IntN(s.states-1)) % s.states
	switch s.IntN(8) {
	case 0:
		s.line("c%d.Ignore(%s%s)", state, trigger, guards)
	case 1:
		s.line("c%d.PermitReentry(%s%s)", state, trigger, guards)
	case 2:
		s.line("c%d.InternalTransition(%s, %s%s)", state, trigger, s.action(true), guards)
	case 3:
		second := (other + 1 + s.IntN(s.states-1)) % s.states
		body := fmt.Sprintf(`{ if a.w.Pick("NAME", 2) == 0 { return %s, a.w.Run("NAME") }; return %s, a.w.Run("NAME") }`, s.value("state", other), s.value("state", second))
		s.line("c%d.PermitDynamic(%s, %s%s)", state, trigger, s.method("Select", "(context.Context, ...any) (stateless.State, error) "+body), guards)
	default:
		s.line("c%d.Permit(%s, %s%s)", state, trigger, s.value("state", other), guards)
	}
}

func (s *statelessSource) action(canFail bool) string {
	if !canFail {
		return s.method("Act", `(context.Context, ...any) error { _ = a.w.Run("NAME"); return nil }`)
	}
	action := s.method("Act", `(context.Context, ...any) error { return a.w.Run("NAME") }`)
	s.fallible = append(s.fallible, strings.TrimPrefix(action, "a."))
	return action
}

// method declares a method, in whose text NAME stands for its name. It returns the expression for it.
func (s *statelessSource) method(kind, text string) string {
	name := fmt.Sprint(kind, len(s.methods))
	s.methods = append(s.methods, "func (a app) "+name+strings.ReplaceAll(text, "NAME", name))
	return "a." + name
}
