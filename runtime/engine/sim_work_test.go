package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
)

var alreadyClosed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// yield lets the simulator do other things in the middle of a job.
func yield(ctx context.Context) { _ = commit.Wait(ctx, alreadyClosed) }

// work reads all its input, and writes one record to each partition of each edge.
func (s *stage) work(ctx context.Context, t *engine.Task) error {
	tr := s.trial
	tr.working++
	defer func() { tr.working-- }()
	if tr.chance(8) {
		if release, err := s.holdGrant(ctx, t); err == nil {
			defer release()
			return s.readAndWrite(ctx, t)
		}
		return ctx.Err()
	}
	err := s.readAndWrite(ctx, t)
	if err == nil && tr.chance(3) {
		var release func()
		release, err = s.holdGrant(ctx, t)
		if err == nil {
			defer release()
			err = s.misbehave(ctx, t)
		}
	}
	return err
}

func (s *stage) holdGrant(ctx context.Context, t *engine.Task) (release func(), err error) {
	if err := t.AwaitCommit(ctx); err != nil {
		return nil, err
	}
	s.granted[t.Index()]++
	if s.granted[t.Index()] > 1 {
		s.trial.fault("two attempts of task %d of %s may commit", t.Index(), s.name)
	}
	return func() { s.granted[t.Index()]-- }, nil
}

func (s *stage) readAndWrite(ctx context.Context, t *engine.Task) error {
	s.checkOrder(t)
	var seen []string
	for _, from := range s.reads {
		for record, err := range t.Read(ctx, from) {
			if err != nil {
				return err
			}
			if s.trial.strikes(inputIsLost) {
				yield(ctx)
				return protocol.Lost(errBoom, record.From, s.trial.chance(2))
			}
			seen = append(seen, string(record.Data))
		}
	}
	s.seen[t.ID()] = seen
	mark := s.newMark(seen)
	s.marks[t.ID()] = mark
	if err := s.misbehave(ctx, t); err != nil {
		return err
	}
	for _, target := range s.targets {
		out := t.To(target.name)
		for partition := range out.Partitions() {
			if err := out.Write(partition, []byte(recordOf(s.name, t.Index(), partition, mark))); err != nil {
				return err
			}
		}
	}
	if s.trial.chance(10) {
		t.Tell(s.trial.stages[s.trial.Choose(len(s.trial.stages))].name, nil)
	}
	return nil
}

func recordOf(vertex string, task, partition int, mark string) string {
	return fmt.Sprint(vertex, "/", task, "/", partition, "@", mark)
}

// newMark depends on all that the attempt has read, so that a change spreads to every stage further on.
func (s *stage) newMark(seen []string) string {
	mark := fmt.Sprintf("%04x", uint16(records.Checksum([]byte(strings.Join(seen, " ")))))
	if s.fickle {
		mark += fmt.Sprint("+", s.trial.Choose(3))
	}
	return mark
}

func (s *stage) checkOrder(t *engine.Task) {
	r := s.trial.run
	for i, source := range s.sources {
		isCurrent := t.ID().Restart == envOf(r).Restarts
		hasSucceeded := slices.ContainsFunc(slices.Collect(r.Updates(cancelled())), func(u engine.Update) bool { return u.Vertex == source.name && u.State == vertex.StateSucceeded })
		if s.kinds[i] == edge.After && isCurrent && !hasSucceeded {
			s.trial.fault("%s runs before %s has succeeded", s.name, source.name)
		}
	}
}

func (s *stage) misbehave(ctx context.Context, t *engine.Task) error {
	tr := s.trial
	for range tr.Choose(4) + tr.dawdle*tr.Choose(2) {
		t.Progress(float64(tr.Choose(3)) / 10)
		yield(ctx)
	}
	switch {
	case s.timed && tr.strikes(taskHangs):
		return commit.Wait(ctx, nil)
	case !tr.strikes(taskFails):
		return nil
	case tr.chance(8):
		panic(errBoom)
	case tr.chance(7):
		return engine.Fatal(errBoom)
	case tr.chance(3):
		return engine.Interrupted(errBoom)
	}
	return errBoom
}

// store is an output that watches how it is treated.
type store struct {
	trial                             *trial
	writers                           []*stage
	setups, commits, aborts, cleanups int
	busy, published                   bool
	winners                           []engine.Winner
}

func (tr *trial) addStore(writers ...*stage) *store {
	tr.stores = append(tr.stores, &store{trial: tr, writers: writers})
	return tr.stores[len(tr.stores)-1]
}

// during lets other things happen in the middle of an operation.
func (s *store) during(ctx context.Context, count *int) {
	*count++
	if *count > 1 || s.busy || s.aborts+s.cleanups > 1 {
		s.trial.fault("an output has had too many operations, or two at once: %+v", *s)
	}
	s.busy = true
	for range s.trial.Choose(3) {
		yield(ctx)
	}
	s.busy = false
}

func (s *store) Setup(ctx context.Context) error {
	s.during(ctx, &s.setups)
	if s.trial.strikes(pluginFails) {
		return errBoom
	}
	return nil
}

func (*store) Place() string { return "" }

func (s *store) Collect(_ context.Context, winners []engine.Winner) error {
	s.winners = winners
	return nil
}

// Commit may land and yet fail, and may pay no heed to its context.
func (s *store) Commit(ctx context.Context) error {
	if h := s.trial.history; s.setups != 1 || s.aborts > 0 || h != nil && !h.HasSyncedACommit() {
		s.trial.fault("an output is committed out of turn: %+v", *s)
	}
	s.during(ctx, &s.commits)
	if ctx.Err() != nil && s.trial.chance(2) {
		return ctx.Err()
	}
	fails := s.trial.strikes(commitFails)
	s.published = !fails || s.trial.chance(2)
	if fails {
		return errBoom
	}
	return nil
}

func (s *store) Abort(ctx context.Context) error {
	s.published = false
	return s.end(ctx, &s.aborts)
}

func (s *store) Cleanup(ctx context.Context) error { return s.end(ctx, &s.cleanups) }

func (s *store) end(ctx context.Context, count *int) error {
	if s.trial.working > envOf(s.trial.run).Supervisor.GivenUp() {
		s.trial.fault("an output is cleaned up while an attempt runs")
	}
	s.during(ctx, count)
	return nil
}
