package diagram

import (
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// View selects what to draw, by the names that the machine declares. The zero View shows everything.
type View struct {
	// HideEvents names events, or groups of events, to leave out.
	HideEvents []string
	// HideStates names states to leave out, with their arcs. Naming a parent hides all of its children.
	HideStates []string
	// Focus keeps only the arcs that start or end in this state.
	Focus string
	// HideHooks leaves out the names of hooks.
	HideHooks bool
}

// resolvedView is a View whose names have been looked up in a machine. Without a Focus, focus is the root.
type resolvedView struct {
	View
	hiddenEvents map[*machine.Event]bool
	hiddenStates []*machine.State
	focus        *machine.State
}

func (v View) resolve(m *machine.Machine) (*resolvedView, error) {
	r := &resolvedView{View: v, hiddenEvents: map[*machine.Event]bool{}, focus: m.Root}
	// Treat each event as a group of one, so that a name can be either.
	var groups []*machine.Group
	for _, e := range m.Events {
		groups = append(groups, &machine.Group{Decl: e.Decl, Events: []*machine.Event{e}})
	}
	groups = append(groups, m.Groups...)
	for _, name := range v.HideEvents {
		group, err := find("event", name, groups)
		if err != nil {
			return nil, err
		}
		for _, e := range group.Events {
			r.hiddenEvents[e] = true
		}
	}
	for _, name := range v.HideStates {
		s, err := find("state", name, m.States)
		if err != nil {
			return nil, err
		}
		r.hiddenStates = append(r.hiddenStates, s)
	}
	if v.Focus != "" {
		focus, err := find("state", v.Focus, m.States)
		if err != nil {
			return nil, err
		}
		r.focus = focus
	}
	if !slices.ContainsFunc(r.focus.Leaves(), func(leaf *machine.State) bool { return !r.hides(leaf) }) {
		return nil, fmt.Errorf("the view hides all of %s", r.focus.Name)
	}
	return r, nil
}

// find returns the declaration with the given name, or an error that suggests other names.
func find[T machine.Named](what, name string, declared []T) (none T, err error) {
	names := machine.Names(declared)
	if i := slices.Index(names, norm.NFC.String(name)); i >= 0 {
		return declared[i], nil
	}
	if closest := diag.Closest(name, names); closest != "" {
		return none, fmt.Errorf("the machine has no %s %q; did you mean %s?", what, name, closest)
	}
	return none, fmt.Errorf("the machine has no %s %q; it has %s", what, name, diag.Join(names, "and"))
}

func (r *resolvedView) hides(s *machine.State) bool {
	return slices.ContainsFunc(r.hiddenStates, func(hidden *machine.State) bool { return hidden.Contains(s) })
}

// hidesAll reports whether none of the places is left to draw.
func (r *resolvedView) hidesAll(places machine.Places) bool {
	return !slices.ContainsFunc(places, func(p machine.Place) bool { return !r.hides(p.State) })
}

// visible removes the triggers whose events are hidden.
func (r *resolvedView) visible(triggers []trigger) []trigger {
	return slices.DeleteFunc(triggers, func(t trigger) bool { return r.hiddenEvents[t.event] })
}

func (r *resolvedView) inFocus(s *machine.State) bool { return r.focus.Contains(s) }

// overlapsFocus reports whether a source's rules apply in the focus, as those of a parallel state around it do.
func (r *resolvedView) overlapsFocus(source *machine.State) bool {
	return r.inFocus(source) || source.Contains(r.focus)
}

// endsInFocus reports whether an arc ends in the focus, or may enter it through a history or as another region.
func (r *resolvedView) endsInFocus(arc machine.Arc) bool {
	return arc.To != nil && r.inFocus(arc.To) || slices.Contains(arc.Entry().Possible(), r.focus)
}

// caption says what the view leaves out, so that a picture is not taken for the whole machine.
func (r *resolvedView) caption() []string {
	var lines []string
	if r.Focus != "" {
		lines = append(lines, "only what touches "+r.Focus)
	}
	if hidden := slices.Concat(r.HideStates, r.HideEvents); hidden != nil {
		lines = append(lines, "hidden: "+diag.Join(hidden, "and"))
	}
	return lines
}
