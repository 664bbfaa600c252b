package history

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/committer"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Options say how a run opens its history.
type Options struct {
	// History is nil for a run that keeps none.
	History      History
	InputVersion string
	// TempDir is recorded, so that a later run can remove this run's intermediate data.
	TempDir string
	// Abandon gives the history an ending if it has none, and allows another InputVersion.
	// The run then only cleans up, as it would after a kill and a crash.
	Abandon bool
}

// IsEmpty reports whether no run has written to a history.
func IsEmpty(h History) (bool, error) {
	entries, err := h.Past()
	return len(entries) == 0, wrap(err)
}

// Open claims a history for a run. It reads what earlier runs have done, checks that they were of
// this DAG and input, and records that there is one more. Unless it fails, the caller must close the log.
func Open(ctx context.Context, p *plan.Plan, options Options) (*Log, *Recovered, error) {
	log := &Log{history: options.History}
	if !log.IsKept() {
		return log, newRecovered(p), nil
	}
	if exclusive, isExclusive := options.History.(Exclusive); isExclusive {
		if err := exclusive.Claim(); err != nil {
			return nil, nil, wrap(err)
		}
	}
	recovered, err := log.open(ctx, p, options)
	if err != nil {
		log.Close()
		return nil, nil, err
	}
	return log, recovered, nil
}

func (l *Log) open(ctx context.Context, p *plan.Plan, options Options) (*Recovered, error) {
	entries, err := l.history.Past()
	if err != nil {
		return nil, wrap(err)
	}
	opened := Entry{Kind: RunOpened, Name: p.Name, Part: options.TempDir}
	current := outline(p, options.InputVersion)
	if len(entries) == 0 {
		opened.Outline = current
	} else if err := compareOutlines(entries[0].Outline, current, options.Abandon); err != nil {
		return nil, wrap(err)
	}
	recovered, err := replay(p, entries)
	if err != nil {
		return nil, wrap(err)
	}
	if recovered.IsCleanedUp {
		return recovered, nil
	}

	// Files and folders are named after the id, so it must be on disk before any is made.
	opened.Text = recovered.RunID
	if err := l.append(opened); err != nil {
		return nil, err
	}
	if options.Abandon && recovered.Ending.End == 0 {
		recovered.Ending = Entry{Kind: DAGEnding, Name: p.Name, End: model.Killed, Cause: model.DAGKill, Text: "it was abandoned"}
		if err := l.append(recovered.Ending); err != nil {
			return nil, err
		}
	}
	return recovered, l.Sync(ctx)
}

// outline lists all that must stay the same for old entries to mean what they did.
// The last line stands for the input. Journals store this text, so its wording must never change.
func outline(p *plan.Plan, inputVersion string) []string {
	lines := []string{fmt.Sprintf("DAG %+q", p.Name), fmt.Sprintf("commit per vertex: %t", p.CommitPerVertex)}
	for _, v := range p.Vertices {
		lines = append(lines, fmt.Sprintf("vertex %+q of %d tasks", v.Name, v.Tasks))
		for _, in := range v.Inputs {
			lines = append(lines, fmt.Sprintf("vertex %+q has input %+q", v.Name, in.Name))
		}
	}
	for _, e := range p.Edges {
		lines = append(lines, fmt.Sprintf("%v edge from %+q to %+q", e.Kind, e.From.Name, e.To.Name))
	}
	for _, o := range p.Outputs {
		for _, v := range o.Owner.Members {
			lines = append(lines, fmt.Sprintf("vertex %+q writes output %+q of %+q", v.Name, o.Name, o.Owner.Name))
		}
		if path, isFolder := committer.FolderOf(o.Committer); isFolder {
			lines = append(lines, fmt.Sprintf("output %+q of %+q is the folder %+q", o.Name, o.Owner.Name, path))
		}
	}
	return append(lines, fmt.Sprintf("input %x", sha256.Sum256([]byte(inputVersion))))
}

// compareOutlines returns an error that names the first difference between the first run and this one.
func compareOutlines(first, current []string, inputMayDiffer bool) error {
	if slices.Equal(first, current) {
		return nil
	}
	if len(first) == 0 {
		return fmt.Errorf("%w: it does not begin as a run does", ErrOtherHistory)
	}
	at := 0
	for at < len(first) && at < len(current) && first[at] == current[at] {
		at++
	}
	onlyInputDiffers := at == len(first)-1 && at == len(current)-1
	switch {
	case onlyInputDiffers && inputMayDiffer:
		return nil
	case onlyInputDiffers:
		return fmt.Errorf("%w: the input has changed", ErrOtherHistory)
	}
	quote := func(lines []string) string {
		if at >= len(lines)-1 {
			return "nothing more"
		}
		return "`" + lines[at] + "`"
	}
	return fmt.Errorf("%w: it has %s where this run has %s", ErrOtherHistory, quote(first), quote(current))
}
