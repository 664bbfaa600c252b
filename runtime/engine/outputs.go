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
	// committing is set once its commit has been started.
	committing bool
}

func (owner *outputOwner) isCommitted() bool {
	return !slices.ContainsFunc(owner.runs, func(o *outputRun) bool { return !o.landed })
}

func (owner *outputOwner) recordCommitted(r *Run) {
	kind := VertexCommitFinished
	if owner.isGroup {
		kind = GroupCommitFinished
	}
	r.record(Entry{Kind: kind, Name: owner.name})
}

type outputRun struct {
	output
	run   *Run
	id    model.OutputID
	owner *outputOwner

	settingUp, isSetUp bool
	// inDoubt says that an earlier run began to commit it, and left no word of the result. Set-up clears it if that commit did not land.
	landed, inDoubt bool
	// adopted is for its jobs, which run one at a time.
	adopted  bool
	setupErr error
	place    string
	job      *commit.Job
	// awaitedAt is its place among the commits under way.
	awaitedAt int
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
	place, landed := "", o.landed
	o.run.shift.submit(o.run.working, "set up "+o.describe(), func(ctx context.Context) error {
		err := o.adopt(ctx)
		if verifier, ok := o.committer.(Verifier); ok && err == nil && o.inDoubt {
			if landed, err = verifier.Landed(ctx); err != nil {
				return fmt.Errorf("asking whether its commit landed: %w", err)
			}
		}
		if err == nil && !landed {
			err = o.committer.Setup(ctx)
		}
		if collector, ok := o.committer.(Collector); ok && err == nil {
			place = collector.Place()
		}
		return err
	}, func(err error) {
		if o.isSetUp = err == nil; o.isSetUp {
			o.place = place
			o.landed = landed
			o.inDoubt = o.inDoubt && landed
		} else {
			o.setupErr = fmt.Errorf("set-up of output %q: %w", o.name, err)
		}
		for _, v := range o.owner.vertices {
			v.checkPast()
			v.signalIfReady()
		}
	})
}

func (o *outputRun) adopt(ctx context.Context) error {
	recoverer, ok := o.committer.(Recoverer)
	if !ok || o.adopted || o.run.history == nil {
		return nil
	}
	err := recoverer.Adopt(ctx, o.run.id)
	o.adopted = err == nil
	return err
}

// winners lists them as they were when each vertex last succeeded, since a task may by now have lost its intermediate data.
func (o *outputRun) winners() (winners []Winner) {
	for _, v := range o.owner.vertices {
		for _, a := range v.winners {
			var wrote []model.Message
			if a.product != nil {
				wrote = a.wrote
			}
			winners = append(winners, o.winner(v, a.id, wrote))
		}
	}
	return winners
}

func (o *outputRun) winner(v *vertexRun, id model.AttemptID, messages []model.Message) Winner {
	winner := Winner{Vertex: v.name, Attempt: id}
	for _, m := range messages {
		if m.Kind == model.Wrote && m.To == o.name {
			winner.Files = append(winner.Files, File{Name: string(m.Payload), Size: m.FileSize, Digest: m.Digest})
		}
	}
	return winner
}

func (o *outputRun) commit(report func(model.OutputID, error)) {
	collector, collects := o.committer.(Collector)
	var winners []Winner
	if collects {
		winners = o.winners()
	}
	landed := o.landed
	o.job = o.run.shift.submit(o.run.working, "commit "+o.describe(), func(ctx context.Context) error {
		if landed {
			return nil
		}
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
