package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// outputOwner is a vertex or group that has outputs.
type outputOwner struct {
	*node
	vertices []*vertexRun
	runs     []*outputRun
	// committing is set once its commit has been started. landed counts the outputs that are committed.
	committing bool
	landed     int
}

func (o *outputOwner) isCommitted() bool { return o.landed == len(o.runs) }

type outputRun struct {
	output
	run   *Run
	id    model.OutputID
	owner *outputOwner

	settingUp, isSetUp bool
	setupErr           error
	place              string
	job                *commit.Job
}

func (r *Run) addOutputs(n *node) {
	if n.outputs == nil {
		return
	}
	owner := &outputOwner{node: n}
	for _, declared := range n.outputs {
		o := &outputRun{output: declared, run: r, id: model.OutputID(len(r.outputs)), owner: owner}
		r.outputs, owner.runs = append(r.outputs, o), append(owner.runs, o)
	}
	for _, member := range n.members {
		v := r.vertices[member.id]
		owner.vertices, v.outputs = append(owner.vertices, v), append(v.outputs, owner.runs...)
		if n.isGroup {
			v.groups = append(v.groups, owner)
		} else {
			v.own = owner
		}
	}
}

func (o *outputRun) describe() string {
	if o.owner.isGroup {
		return fmt.Sprintf("output %q of group %q", o.name, o.owner.name)
	}
	return fmt.Sprintf("output %q of vertex %q", o.name, o.owner.name)
}

func (o *outputRun) setUp() {
	if o.settingUp {
		return
	}
	o.settingUp = true
	var place string
	o.run.shift.submit(o.run.working, "set up "+o.describe(), func(ctx context.Context) error {
		err := o.committer.Setup(ctx)
		if collector, ok := o.committer.(Collector); ok && err == nil {
			place = collector.Place()
		}
		return err
	}, func(err error) {
		if o.isSetUp, o.place = err == nil, place; err != nil {
			o.setupErr = fmt.Errorf("set-up of output %q: %w", o.name, err)
		}
		for _, v := range o.owner.vertices {
			v.signalIfReady()
		}
	})
}

// winners lists them as they were when each vertex last succeeded, since a task may by now have lost its intermediate data.
func (o *outputRun) winners() (winners []Winner) {
	for _, v := range o.owner.vertices {
		for _, a := range v.winners {
			winner := Winner{Vertex: v.name, Attempt: a.id}
			for i := 0; a.product != nil && i < len(a.wrote); i++ {
				if m := a.wrote[i]; m.To == o.name {
					winner.Files = append(winner.Files, string(m.Payload))
				}
			}
			winners = append(winners, winner)
		}
	}
	return winners
}

func (o *outputRun) commit(report func(model.OutputID, error)) {
	collector, collects := o.committer.(Collector)
	var winners []Winner
	if collects {
		winners = o.winners()
	}
	o.job = o.run.shift.submit(o.run.working, "commit "+o.describe(), func(ctx context.Context) error {
		err := o.run.recorder.sync(ctx)
		if err == nil && collects {
			err = collector.Collect(ctx, winners)
		}
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		return o.committer.Commit(ctx)
	}, func(err error) { report(o.id, err) })
}

// stands reports whether the output is to stay published.
func (o *outputRun) stands() bool {
	if !o.run.commitPerVertex {
		return o.run.err == nil
	}
	return o.owner.isCommitted()
}

// clearUp runs when no other job does.
func (o *outputRun) clearUp() {
	s := &o.run.shift
	switch collector, collects := o.committer.(Collector); {
	case o.run.dag.replayed:
	case !o.stands():
		s.submit(o.run.lasting, "abort "+o.describe(), o.committer.Abort, func(err error) {
			if err != nil {
				s.abortErrors = append(s.abortErrors, fmt.Errorf("%w: %s: %w", ErrNotAborted, o.describe(), err))
			}
		})
	case collects:
		s.tidy("clean up "+o.describe(), collector.Cleanup)
	}
}

// commits is those that a vertex or the DAG waits for.
type commits []*outputRun

func (c *commits) start(owner *outputOwner, report func(model.OutputID, error)) {
	owner.committing = true
	for _, o := range owner.runs {
		*c = append(*c, o)
		o.commit(report)
	}
}

func (c commits) cancel() {
	for _, o := range c {
		o.job.Cancel()
	}
}

// settle takes a commit's result, and returns the cause of a failure.
func (c *commits) settle(o *outputRun, err error) (why model.Termination, failed bool) {
	*c = slices.DeleteFunc(*c, func(other *outputRun) bool { return other == o })
	if err == nil {
		o.owner.landed++
		return why, false
	}
	why = model.Termination{Cause: model.CommitFailure, Err: fmt.Errorf("commit of %s: %w", o.describe(), err)}
	if errors.Is(err, ErrHistory) {
		why.Cause = model.RecoveryFailure
	}
	return why, true
}
