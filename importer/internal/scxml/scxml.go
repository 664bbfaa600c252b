// Package scxml reads the W3C's State Chart XML.
//
// It parses the XML into elements (xml.go), and declares every state (scxml.go). It then reads what the states do
// on entry, on exit and while they are active (content.go). Transitions come last (transitions.go), because one of
// them can match any event that the file names.
package scxml

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// Read returns a machine for each <scxml> element, including those that an <invoke> holds.
func Read(source *chart.Source) ([]*chart.Machine, error) {
	document, err := parseXML(source)
	if err != nil {
		return nil, err
	}
	var machines []*chart.Machine
	for _, root := range findRoots(document) {
		m, err := readMachine(root)
		if err != nil {
			return nil, err
		}
		if !m.Root.IsLeaf() {
			machines = append(machines, m)
		}
	}
	if machines == nil {
		return nil, chart.Errorf(diag.NoMachine, source.At(0), "the file has no <scxml> element with a state in it")
	}
	return machines, nil
}

func findRoots(e *element) (roots []*element) {
	if e.name.Local == "scxml" {
		roots = append(roots, e)
	}
	for _, child := range e.children {
		roots = append(roots, findRoots(child)...)
	}
	return roots
}

// reader builds one machine.
type reader struct {
	m *chart.Machine
	// namespace is that of the <scxml> element. Elements in any other belong to an editor or an extension.
	namespace string
	// states has the root and then each state, in the order of the file.
	states []declared
	// byID has the states, and histories has the <history> elements with their parents.
	byID      map[string]*chart.State
	histories map[string]declared
	isFinal   map[*chart.State]bool
}

// declared is an element, and the state that it declares or stands in.
type declared struct {
	*element
	state *chart.State
}

func readMachine(root *element) (*chart.Machine, error) {
	label := root.attribute("name")
	if label == "" || label == "root" {
		label = root.at.Source.Stem()
	}
	r := &reader{
		m: chart.New(label, "SCXML", root.at), namespace: root.name.Space,
		byID: map[string]*chart.State{}, histories: map[string]declared{}, isFinal: map[*chart.State]bool{},
	}
	r.m.IgnoresUndecided = true
	r.m.ActsAfterExit = true
	if err := r.declare(root, r.m.Root); err != nil {
		return nil, err
	}
	if err := r.m.CheckSize(); err != nil {
		return nil, err
	}
	for _, d := range r.states {
		if err := r.readContent(d); err != nil {
			return nil, err
		}
	}
	return r.m, r.readTransitions()
}

// kind returns the name of an SCXML element, and "" for an element of another namespace.
func (r *reader) kind(e *element) string {
	if e.name.Space != r.namespace && e.name.Space != "" {
		return ""
	}
	return e.name.Local
}

// childrenOf returns the children of one kind.
func (r *reader) childrenOf(e *element, kind string) []*element {
	return slices.DeleteFunc(slices.Clone(e.children), func(child *element) bool { return r.kind(child) != kind })
}

// declare adds the states and histories inside an element to the state that it stands for.
func (r *reader) declare(e *element, s *chart.State) error {
	s.Absorb(e.comment)
	r.states = append(r.states, declared{e, s})
	for _, child := range e.children {
		kind := r.kind(child)
		if kind != "state" && kind != "parallel" && kind != "final" && kind != "history" {
			continue
		}
		id := child.attribute("id")
		if _, isHistory := r.histories[id]; id != "" && (isHistory || r.byID[id] != nil) {
			return chart.Errorf(diag.DuplicateName, child.at, "two states have the id %q", id)
		}
		if kind == "history" {
			r.histories[id] = declared{child, s}
			continue
		}
		inner := s.Adopt(&chart.State{Stored: id, Label: cmp.Or(id, kind), At: child.at, Parallel: kind == "parallel"})
		// A final state of the language inherits no rules, so only one that ends the whole machine can be final.
		inner.Final = kind == "final" && s == r.m.Root
		r.isFinal[inner] = kind == "final"
		r.byID[id] = inner
		if err := r.declare(child, inner); err != nil {
			return err
		}
	}
	return nil
}

// places resolves a list of ids. The comment gets that of any history among them.
func (r *reader) places(ids string, at chart.Pos, comment *chart.Comment) (places []chart.Place, err error) {
	for id := range strings.FieldsSeq(ids) {
		place := chart.Place{State: r.byID[id]}
		if history, ok := r.histories[id]; ok {
			place, err = r.historyPlace(history, comment)
		} else if place.State == nil {
			err = r.unknownState(id, at)
		}
		if err != nil {
			return nil, err
		}
		places = append(places, place)
	}
	return places, nil
}

func (r *reader) unknownState(id string, at chart.Pos) error {
	return chart.Errorf(diag.UnknownName, at, "no state in this file has the id %q", id)
}

func (r *reader) historyPlace(history declared, comment *chart.Comment) (chart.Place, error) {
	place := chart.Place{State: history.state, History: chart.Shallow}
	if history.attribute("type") == "deep" {
		place.History = chart.Deep
	}
	for _, transition := range r.childrenOf(history.element, "transition") {
		if r.hasActions(transition) {
			comment.Warn(diag.NotImported, transition.at, "the actions of a history's default transition are left out")
		}
		for id := range strings.FieldsSeq(transition.attribute("target")) {
			// A default that is another history leads to that history's parent.
			s := cmp.Or(r.byID[id], r.histories[id].state)
			if s == nil {
				return place, r.unknownState(id, transition.at)
			}
			place.Else = append(place.Else, s)
		}
	}
	return place, nil
}
