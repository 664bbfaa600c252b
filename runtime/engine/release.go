package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func (v *vertexRun) CountFinishedDescendant(context.Context, model.VertexID) error {
	v.releaseIfRead()
	return nil
}

// releaseIfRead drops the vertex's intermediate data once every target has succeeded. Should
// a target have to run again, it is made again, which a vertex that has committed cannot do.
// Records that vary are kept: making them again would make more work stale, and that could go on for ever.
func (v *vertexRun) releaseIfRead() {
	if v.commitsEarly() || v.recordsVary || v.targets == nil {
		return
	}
	for range v.targets {
		if v.targets[v.unreadBy].mayBeRead() {
			return
		}
		v.unreadBy = (v.unreadBy + 1) % len(v.targets)
	}
	var files []dataFile
	for t := range v.madeTasks() {
		if a := t.winner; a != nil && a.product != nil {
			files = append(files, a.files...)
			a.released, a.files = true, nil
			for _, e := range v.targets {
				e.made[t.id.Index].payload = nil
			}
		}
	}
	v.run.remove(files)
}

func (e *edgeRun) mayBeRead() bool {
	return e.kind != edge.After && (e.to.machine.State() != vertex.StateSucceeded || e.to.staleTasks > 0)
}

// checkData follows the loss of one task's data. What else is missing or damaged counts as released, so
// that it is all made again at once, and readers do not come upon it one failure at a time.
func (v *vertexRun) checkData() {
	if v.checking {
		return
	}
	type check struct {
		winner *attemptRun
		files  []dataFile
		isBad  func(dataFile) bool
	}
	var checks []check
	for t := range v.madeTasks() {
		a := t.winner
		if a == nil || a.product == nil || a.files == nil || a.released {
			continue
		}
		// Each file is read through only once, however many losses there are.
		isBad := dataFile.isDamaged
		if a.wasReadThrough {
			isBad = dataFile.isMissing
		}
		a.wasReadThrough = true
		checks = append(checks, check{a, a.files, isBad})
	}
	if checks == nil {
		return
	}
	v.checking = true
	var lost []*attemptRun
	v.run.shift.submit(v.run.working, "check intermediate data", func(ctx context.Context) error {
		for _, c := range checks {
			if ctx.Err() == nil && slices.ContainsFunc(c.files, c.isBad) {
				lost = append(lost, c.winner)
			}
		}
		return nil
	}, func(error) {
		v.checking = false
		for _, a := range lost {
			a.released = true
		}
		for _, e := range v.targets {
			e.wake(wholeEdge)
		}
	})
}

// dataFile is a file of intermediate data.
type dataFile struct {
	path string
	size int64
}

// isMissing also holds for one that a power cut has left short.
func (f dataFile) isMissing() bool { return !hasSize(f.path, f.size) }

// isDamaged reads the whole file. It also holds for one that is missing.
func (f dataFile) isDamaged() bool {
	return f.isMissing() || errors.Is(records.CheckFile(f.path, f.size), records.ErrDamaged)
}

func (m *made) isReleased() bool { return m.hasData && m.by.released }

// remakeFor asks at once for all the released data that a task will come to.
func (e *edgeRun) remakeFor(shape edge.Shape, target int, sources edge.Range) {
	if e.made[sources.First].by.recalled {
		return
	}
	for source := sources.First; source < sources.End; source++ {
		if m := &e.made[source]; m.isReleased() {
			if partitions := e.router.Reads(shape, target, source); partitions.First < partitions.End {
				m.by.recall()
			}
		}
	}
}

// recall has a task run again, at no cost to its budget, since the engine itself has dropped its data.
func (a *attemptRun) recall() {
	if !a.recalled {
		a.recalled = true
		a.send(attempt.EventTaKillRequest(model.Termination{Cause: model.OutputReleased}))
	}
}

// discardData removes the files of an attempt that is not the winner, or no longer is.
func (a *attemptRun) discardData() {
	if a.product != nil {
		a.run.remove(a.files)
		a.files, a.messages = nil, nil
	}
}

func (r *Run) remove(files []dataFile) {
	if files == nil {
		return
	}
	r.shift.tidy("release intermediate data", func(context.Context) error {
		for _, file := range files {
			if err := os.Remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
}
