package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

const inputLine = "input "

// outline is all that must stay the same for old entries to mean what they did. Journals store this text.
func (r *Run) outline() []string {
	g := r.graph
	lines := []string{fmt.Sprintf("DAG %+q", g.name), fmt.Sprintf("commit per vertex: %t", r.commitPerVertex)}
	for _, v := range g.vertices {
		lines = append(lines, fmt.Sprintf("vertex %+q of %d tasks", v.name, v.tasks))
		for _, in := range v.inputs {
			lines = append(lines, fmt.Sprintf("vertex %+q has input %+q", v.name, in.name))
		}
	}
	for _, e := range g.edges {
		lines = append(lines, fmt.Sprintf("%v edge from %+q to %+q", r.vertices[e.to.id].bySource[r.vertices[e.from.id].id].kind, e.from.name, e.to.name))
	}
	for _, o := range r.outputs {
		for _, v := range o.owner.vertices {
			lines = append(lines, fmt.Sprintf("vertex %+q writes output %+q of %+q", v.name, o.name, o.owner.name))
		}
		if d, ok := o.committer.(*directory); ok {
			lines = append(lines, fmt.Sprintf("output %+q of %+q is the folder %+q", o.name, o.owner.name, d.absolute()))
		}
	}
	return append(lines, fmt.Sprintf("%s%x", inputLine, sha256.Sum256([]byte(r.inputVersion))))
}

// checkOutline compares the outline of the first run with that of this one.
func (r *Run) checkOutline(then []string) error {
	now := r.outline()
	at := 0
	for at < len(then) && at < len(now) && then[at] == now[at] {
		at++
	}
	onlyInputDiffers := at == len(then)-1 && at == len(now)-1
	switch {
	case slices.Equal(then, now):
		return nil
	case len(then) == 0:
		return fmt.Errorf("%w: it does not begin as a run does", ErrOtherHistory)
	case onlyInputDiffers && r.abandoning:
		return nil
	case onlyInputDiffers:
		return fmt.Errorf("%w: the input has changed", ErrOtherHistory)
	}
	line := func(lines []string) string {
		if at >= len(lines)-1 {
			return "nothing more"
		}
		return "`" + lines[at] + "`"
	}
	return fmt.Errorf("%w: it has %s where this run has %s", ErrOtherHistory, line(then), line(now))
}
