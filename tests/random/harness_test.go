package random

import (
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

//go:embed testdata/harness.go.tmpl
var harnessText string

var harnessTemplate = template.Must(template.New("harness").Parse(harnessText))

// payloadValues makes each type from a number.
var payloadValues = map[string]string{
	"int": "%s", "string": "fmt.Sprint(%s)", "[]int": "[]int{%s}", "time.Duration": "time.Duration(%s)", "float64": "float64(%s)",
	multiline: "time.Duration(%s)", "error": "world.Error(%s)",
}

// harnessData is what differs between the harnesses of two machines.
type harnessData struct {
	goname.Names
	Package                                        string
	Jobs, Defer, Always, Reasons, Regions, Sources bool
	VisitNames                                     []string
	// InMethods has the Go name and the declared name of each state that State can be asked about.
	InMethods [][2]string
	Events    []harnessEvent
	Hooks     []string
}

type harnessEvent struct {
	// Make is an expression for the event, given the variable seed.
	Make string
	// As is the method that reads the payload, Variables names its results, and Shown describes them.
	As, Variables, Shown string
}

// harness returns Go that makes a generated machine a world.Subject, through its public API alone.
func harness(s *spec, pkg string) ([]byte, error) {
	data := harnessData{
		Names:      goname.In(pkg, s.root.name),
		Package:    pkg,
		Jobs:       s.hasState(func(st *state) bool { return st.jobs != nil }),
		Defer:      s.hasRule(func(r *rule) bool { return r.verb == "defer" }),
		Always:     s.root.names(always),
		Reasons:    s.hasRule(func(r *rule) bool { return r.reason != "" }),
		Regions:    s.hasRegions(),
		Sources:    s.describesSources(),
		VisitNames: s.visitNames(),
	}
	for _, st := range s.states {
		if s.hasInMethod(st) {
			data.InMethods = append(data.InMethods, [2]string{"In" + goname.Camel(st.name), st.name})
		}
	}
	for _, e := range s.events {
		var variables, shown []string
		for i := range e.params {
			variables = append(variables, fmt.Sprint("a", i))
			shown = append(shown, fmt.Sprintf("world.Show(a%d)", i))
		}
		data.Events = append(data.Events, harnessEvent{
			Make:      data.Event(&machine.Event{Decl: machine.Decl{Name: e.name}}) + "(" + payload(e) + ")",
			As:        "As" + goname.Camel(e.name),
			Variables: strings.Join(variables, ", "),
			Shown:     strings.Join(shown, ", "),
		})
	}
	for _, h := range s.hooks {
		data.Hooks = append(data.Hooks, hookMethod(h, data.Names))
	}
	var out strings.Builder
	err := harnessTemplate.Execute(&out, data)
	return []byte(out.String()), err
}

// payload returns expressions for the parameters of e, given the variable seed.
func payload(e *event) string {
	var values []string
	for i, p := range e.params {
		values = append(values, fmt.Sprintf(payloadValues[p.goType], fmt.Sprint("seed+", i)))
	}
	return strings.Join(values, ", ")
}

func hookMethod(h *hook, names goname.Names) string {
	declared := &machine.Hook{Decl: machine.Decl{Name: h.name}}
	head := "func (h harnessHooks) " + names.Hook(declared) + "(_ context.Context"
	args := ""
	for i, goType := range h.types {
		show := "world.Show"
		switch goType {
		case stateType:
			goType = names.Fixed("State")
			show = "showState"
		case eventType:
			goType = names.Fixed("Event")
			show = "showEvent"
		}
		head += fmt.Sprintf(", a%d %s", i, goType)
		args += fmt.Sprintf(", %s(a%d)", show, i)
	}
	switch {
	case h.role == stateHook:
		return fmt.Sprintf("%s) { h.w.Visit(%q%s) }", head, h.name, args)
	case h.role == durationHook:
		return fmt.Sprintf("%s) time.Duration { return h.w.Ask(%q%s) }", head, h.name, args)
	case h.role == guardHook:
		return fmt.Sprintf("%s) (bool, error) { return h.w.Guard(%q%s) }", head, h.name, args)
	case h.role == jobHook:
		results := join(h.result.params, ", ", func(p param) string { return p.goType })
		return fmt.Sprintf("%s) (%s) { seed := h.w.Work(%q%s); return %s }", head, results, h.name, args, payload(h.result))
	case h.outcomes == nil:
		return fmt.Sprintf("%s) error { _, err := h.w.Hook(%q, 0%s); return err }", head, h.name, args)
	}
	choices := join(h.outcomes, ", ", func(outcome string) string { return names.Outcome(declared, machine.Decl{Name: outcome}) })
	return fmt.Sprintf("%s) (%s, error) { n, err := h.w.Hook(%q, %d%s); return []%[2]s{0, %[6]s, 99}[n], err }",
		head, names.OutcomeType(declared), h.name, len(h.outcomes), args, choices)
}
