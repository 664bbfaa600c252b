package output

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/committer"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Writer is one vertex's view of the outputs that its tasks write: its own, and those of its groups.
type Writer struct {
	set     *Set
	vertex  string
	outputs []*output
	own     *Owner
	groups  []*Owner
	// setUpCount counts the outputs that are set up, and onSetUp is called at the end of each set-up.
	setUpCount int
	onSetUp    func()
	// winners is as of the vertex's last success. A task that has since lost its intermediate data still has good files.
	winners []Work
}

// Work is what one attempt has made.
type Work struct {
	Attempt model.AttemptID
	// Messages includes a Wrote for each of its files.
	Messages []model.Message
}

func (w *Writer) join(owner *Owner) {
	w.outputs = append(w.outputs, owner.outputs...)
	if owner.plan.IsGroup {
		w.groups = append(w.groups, owner)
	} else {
		w.own = owner
	}
}

// OnSetUp sets what is called each time that the set-up of one of the outputs ends, even if another vertex asked for it.
func (w *Writer) OnSetUp(f func()) { w.onSetUp = f }

// Own returns the vertex as an owner, or nil if it has no outputs of its own.
func (w *Writer) Own() *Owner { return w.own }

// Groups returns those of the vertex's groups that have outputs.
func (w *Writer) Groups() []*Owner { return w.groups }

// SetUp starts the set-up of each output, unless another member of its group has.
func (w *Writer) SetUp() {
	for _, o := range w.outputs {
		o.requestSetUp()
	}
}

// IsSetUp reports whether all the outputs are set up.
func (w *Writer) IsSetUp() bool { return w.setUpCount == len(w.outputs) }

// NotSetUp names the outputs that are not yet set up.
func (w *Writer) NotSetUp() []string {
	var names []string
	for _, o := range w.outputs {
		if o.setUp != setUpDone {
			names = append(names, o.plan.Name)
		}
	}
	return names
}

// SetUpError returns the first failure of a set-up, or nil.
func (w *Writer) SetUpError() error {
	for _, o := range w.outputs {
		if o.setUpErr != nil {
			return o.setUpErr
		}
	}
	return nil
}

// Places returns where attempts write each output, by its name.
func (w *Writer) Places() map[string]string {
	if len(w.outputs) == 0 {
		return nil
	}
	places := map[string]string{}
	for _, o := range w.outputs {
		places[o.plan.Name] = o.place
	}
	return places
}

// SetWinners gives the work that a commit is to publish.
func (w *Writer) SetWinners(winners []Work) { w.winners = winners }

// CheckUnpublished returns an error if a commit of any of the outputs has begun, so that work which was made from old records must stand.
func (w *Writer) CheckUnpublished() error {
	for _, o := range w.outputs {
		if o.hasLanded() || o.commitHasBegun() {
			return fmt.Errorf("%s is already committed with the old ones", o.plan)
		}
	}
	return nil
}

// CheckSameFiles is for a task that runs again after a restart, when only some of the outputs have landed.
// The others will get the new attempt's work, so that must agree with the files that are published.
func (w *Writer) CheckSameFiles(earlier, later []model.Message) error {
	if allLanded(w.outputs) {
		return nil
	}
	for _, o := range w.outputs {
		if o.hasLanded() && !committer.SameFiles(committer.FilesOf(o.plan.Name, earlier), committer.FilesOf(o.plan.Name, later)) {
			return fmt.Errorf("its files differ from those that it wrote before, and %s is already committed with the old ones", o.plan)
		}
	}
	return nil
}

// LandedInPlace names an output that has landed and that tasks write to directly, if there is one. Then no task may run again.
func (w *Writer) LandedInPlace() (name string, exists bool) {
	for _, o := range w.outputs {
		_, writesApart := o.plan.Committer.(committer.Collector)
		if o.hasLanded() && !writesApart {
			return o.plan.Name, true
		}
	}
	return "", false
}

// Recovery returns a function for a job to call. It reports whether each output that has
// yet to land can take over what the winner of an earlier run has staged.
func (w *Writer) Recovery() func(ctx context.Context, work Work) (bool, error) {
	unpublished := slices.DeleteFunc(slices.Clone(w.outputs), (*output).hasLanded)
	return func(ctx context.Context, work Work) (bool, error) {
		for _, o := range unpublished {
			recoverer, canRecover := o.plan.Committer.(committer.Recoverer)
			if !canRecover {
				return false, nil
			}
			isWhole, err := recoverer.RecoverTask(ctx, o.winner(w, work))
			if err != nil {
				return false, fmt.Errorf("output %q: %w", o.plan.Name, err)
			}
			if !isWhole {
				return false, nil
			}
		}
		return true, ctx.Err()
	}
}
