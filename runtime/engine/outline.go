package engine

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
)

// openHistory takes in what earlier runs have done, if they were of this DAG and input, and records that there is one more.
func (r *Run) openHistory() error {
	if r.id = rand.Text(); r.history == nil {
		return nil
	}
	r.recorder.history = r.history
	entries, err := r.history.Past()
	if err != nil {
		return historyError(err)
	}
	opened := Entry{Kind: RunOpened, Name: r.graph.name}
	if outline := r.outline(); len(entries) == 0 {
		opened.Outline = outline
	} else if err := compareOutlines(entries[0].Outline, outline); err != nil {
		return historyError(err)
	}
	if err := r.takePast(entries); err != nil || r.past.cleared {
		return historyError(err)
	}
	// Files and folders are named after the id, so a restart must find it, whenever that comes.
	opened.Text = r.id
	if err := r.recorder.append(opened); err != nil {
		return err
	}
	return r.recorder.sync(r.lasting)
}

var isRunID = regexp.MustCompile(`^[A-Z2-7]{26,}$`).MatchString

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

func compareOutlines(then, now []string) error {
	at := 0
	for at < len(then) && at < len(now) && then[at] == now[at] {
		at++
	}
	switch {
	case slices.Equal(then, now):
		return nil
	case len(then) == 0:
		return fmt.Errorf("%w: it does not begin as a run does", ErrOtherHistory)
	case at == len(then)-1 && at == len(now)-1:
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
