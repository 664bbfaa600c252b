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
	landed             bool
	// begunEarlier says that history has the start of a commit that may have landed, and not its end.
	begunEarlier bool
	// verified says that the committer has been asked about that commit.
	verified bool
	// suspendFirst says that this commit has landed, and that the set-up is to take it back.
	suspendFirst bool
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

// setUp acts once, though each member of a group calls it.
func (o *outputRun) setUp() {
	if o.settingUp {
		return
	}
	o.settingUp = true
	if o.run.doubts == 0 {
		o.startSetUp()
	}
}

func (o *outputRun) startSetUp() {
	if o.setupErr != nil {
		o.tellVertices()
		return
	}
	place := ""
	o.run.shift.submit(o.run.working, "set up "+o.describe(), o.afterAdopting(func(ctx context.Context) error {
		if err := o.prepare(ctx); err != nil {
			return err
		}
		if collector, collects := o.committer.(Collector); collects {
			place = collector.Place()
		}
		return nil
	}), func(err error) {
		if err == nil {
			o.isSetUp = true
			o.place = place
		} else {
			o.setupErr = fmt.Errorf("set-up of output %q: %w", o.name, err)
		}
		o.tellVertices()
	})
}

// prepare runs in the job of the set-up. The fields that it reads do not change meanwhile.
func (o *outputRun) prepare(ctx context.Context) error {
	if o.landed {
		return nil
	}
	if suspender, suspends := o.committer.(Suspender); suspends && o.suspendFirst {
		if err := suspender.Suspend(ctx); err != nil {
			return err
		}
		o.adopted = false
		if err := o.adopt(ctx); err != nil {
			return err
		}
	}
	return o.committer.Setup(ctx)
}

func (o *outputRun) tellVertices() {
	for _, v := range o.owner.vertices {
		v.checkPast()
		v.signalIfReady()
	}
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
