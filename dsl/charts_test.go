package dsl_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// chartWriter writes small random statecharts that decide every pair, and are careless in most other ways.
type chartWriter struct {
	*rand.Rand
	states []*chartState
}

type chartState struct {
	name     string
	parallel bool
	children []*chartState
}

func randomChart(seed uint64) string {
	w := &chartWriter{Rand: rand.New(rand.NewPCG(seed, 0))}
	root := w.grow(0)
	w.states = w.states[1:]
	return w.spell(root, nil)
}

func (w *chartWriter) oneIn(n int) bool { return w.IntN(n) == 0 }

func pick[T any](w *chartWriter, list ...T) T { return list[w.IntN(len(list))] }

func (w *chartWriter) grow(depth int) *chartState {
	s := &chartState{name: "S" + strconv.Itoa(len(w.states))}
	w.states = append(w.states, s)
	if depth == 0 || len(w.states) < 10 && w.IntN(4) >= depth {
		s.parallel = w.oneIn(3)
		for range 2 + w.IntN(2) {
			s.children = append(s.children, w.grow(depth+1))
		}
	}
	return s
}

func (w *chartWriter) spell(s, parent *chartState) string {
	head := "state " + s.name
	var lines []string
	isFinal := s.children == nil && w.oneIn(4)
	switch {
	case parent == nil:
		head = "machine M"
		lines = append(lines, "event E(n int), F(n int), T, J(err error)", pick(w, "ignore", "reject")+" T, J", "ignore E, F")
	case isFinal:
		head = "final " + head
		lines = append(lines, "otherwise ignore")
	default:
		lines = w.rules(s, parent)
	}
	if s.parallel {
		head = "parallel " + head
	} else if s.children != nil {
		lines = append(lines, "initial "+pick(w, s.children...).name)
	}
	for _, child := range s.children {
		lines = append(lines, w.spell(child, s))
	}
	return head + " {\n" + strings.Join(lines, "\n") + "\n}"
}

func (w *chartWriter) rules(s, parent *chartState) (lines []string) {
	if w.oneIn(3) {
		lines = append(lines, pick(w, "exit X", "before exit B", "before each B", "after 1s fire T", "run W fire J", "enter N(n)", "exit N(n)", "before each C(n)"))
	}
	for _, event := range []string{"E", "F", "T", "J"} {
		for w.oneIn(5) {
			lines = append(lines, w.rule(event+w.conditions(), s, parent))
		}
		if w.oneIn(3) {
			lines = append(lines, w.rule(event, s, parent))
		}
	}
	if w.oneIn(6) {
		lines = append(lines, "always"+w.conditions()+w.arc(s, parent))
	}
	if w.oneIn(12) {
		lines = append(lines, "always"+w.arc(s, parent))
	}
	return lines
}

func (w *chartWriter) rule(subject string, s, parent *chartState) string {
	if w.oneIn(3) {
		return pick(w, "ignore ", "reject ", "defer ", "defer ") + subject
	}
	return "on " + subject + w.arc(s, parent)
}

func (w *chartWriter) conditions() string {
	var list []string
	for range 1 + w.IntN(2) {
		list = append(list, pick(w, "", "", "not ")+pick(w, "G()", "H()", "in "+pick(w, w.states...).name))
	}
	return " if " + strings.Join(list, ", ")
}

func (w *chartWriter) arc(s, parent *chartState) string {
	if w.oneIn(6) {
		return " do Choose() { a -> " + w.target(s, parent) + "; b -> " + w.target(s, parent) + " }"
	}
	return " -> " + w.target(s, parent)
}

func (w *chartWriter) target(s, parent *chartState) string {
	to := pick(w, w.states...)
	if !parent.parallel && w.oneIn(2) {
		to = pick(w, parent.children...)
	}
	prefix := pick(w, "", "", "", "", "reenter ")
	switch {
	case to.children != nil && w.oneIn(2):
		return prefix + pick(w, "history ", "deep history ") + to.name + pick(w, "", " else "+pick(w, to.children...).name)
	case to == s:
		return pick(w, "stay", "reenter")
	case to.parallel:
		var parts []string
		for _, region := range to.children {
			parts = append(parts, pick(w, append(slices.Clone(region.children), region)...).name)
		}
		return prefix + strings.Join(parts, " + ")
	}
	return prefix + to.name
}
