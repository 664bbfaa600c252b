package statecharts

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// rig is a Statecharts machine whose hooks, observers, timers and jobs all note what they see.
type rig struct {
	*Machine
	*recorder
	route  RouteOutcome
	launch LaunchOutcome
	// started has every job that has started, in order. A test runs one by calling its work.
	started []*job
	// patienceSaw has the arguments of the latest call of the duration hook.
	patienceSaw Step
}

// job is one call of StartJob.
type job struct {
	ctx     context.Context
	name    string
	work    func(context.Context) Event
	failed  func(error) Event
	cancels int
}

// bareRig has a machine from New, with nothing to run its time-outs and jobs.
func bareRig(t *testing.T) *rig {
	r := &rig{recorder: newRecorder(t), launch: LaunchServe}
	r.Machine = New(r)
	return r
}

// newRig has a machine that can start, and has not.
func newRig(t *testing.T) *rig { return bareRig(t).connect() }

func rigIn(t *testing.T, s State) *rig {
	r := bareRig(t)
	var err error
	r.Machine, err = Restore(r, s)
	require.NoError(t, err)
	return r.connect()
}

// rigAfter has a machine that has taken some events from state s. Its log is empty.
func rigAfter(t *testing.T, s State, events ...Event) *rig {
	r := rigIn(t, s)
	r.must(events...)
	r.log = nil
	return r
}

func rigFrom(t *testing.T, snapshot string) *rig {
	r := bareRig(t)
	var err error
	r.Machine, err = RestoreSnapshot(r, []byte(snapshot))
	require.NoError(t, err)
	require.Empty(t, r.log, "RestoreSnapshot runs no hook")
	return r.connect()
}

func (r *rig) connect() *rig {
	require.NoError(r.t, r.RunTimers(r.t.Context(), clock[Event]{r.recorder}))
	require.NoError(r.t, r.RunJobs(r.t.Context(), r))
	r.Observe(func(s Step) { r.tell("observer", s.From, s.Event, s.To) })
	r.ObserveDiscards(func(ev Event) { r.tell("discard", ev.Payload()...) })
	r.log = nil
	return r
}

func (r *rig) fire(ev Event) error { return r.Fire(r.t.Context(), ev) }

func (r *rig) must(events ...Event) {
	r.t.Helper()
	for _, ev := range events {
		require.NoError(r.t, r.fire(ev))
	}
}

func (r *rig) mustPanic(ev Event) {
	r.t.Helper()
	require.PanicsWithValue(r.t, "bang", func() { _ = r.fire(ev) })
}

// raising makes a hook raise events the next time that it runs, and then call end, unless that is nil.
func (r *rig) raising(hook string, end func() error, events ...Event) {
	r.once(hook, func() error {
		for _, ev := range events {
			require.NoError(r.t, r.Raise(ev))
		}
		if end == nil {
			return nil
		}
		return end()
	})
}

func (r *rig) snapshot() string {
	r.t.Helper()
	data, err := r.Snapshot()
	require.NoError(r.t, err)
	return string(data)
}

// steps returns what the observer has seen.
func (r *rig) steps() []string { return r.only("observer") }

// result runs the job that was the i-th to start.
func (r *rig) result(i int) Event { return r.started[i].work(r.t.Context()) }

func (r *rig) StartJob(ctx context.Context, name string, work func(context.Context) Event, failed func(error) Event) func() {
	j := &job{ctx: ctx, name: name, work: work, failed: failed}
	r.started = append(r.started, j)
	r.tell("startJob", name)
	return func() {
		j.cancels++
		r.tell("cancelJob", name)
	}
}

func (r *rig) EachMachine(_ context.Context, from State, ev Event, to State) error {
	return r.note("EachMachine", from, ev, to)
}

func (r *rig) MayBoot(_ context.Context, from State, ev Event) error {
	return r.note("MayBoot", from == 0, ev.Kind() == 0)
}

func (r *rig) Boot(_ context.Context, from State, ev Event, to State) {
	r.tell("Boot", from == 0, ev.Kind() == 0, to)
}

func (r *rig) Warm(_ context.Context, from State, ev Event, to State) error {
	return r.note("Warm", from, ev, to)
}

func (r *rig) MayLeaveInner(_ context.Context, from State, ev Event, to State) error {
	return r.note("MayLeaveInner", from, ev, to)
}

func (r *rig) EnterInner(_ context.Context, from State, ev Event, to State, why string) {
	r.tell("EnterInner", from, ev, to, why, ev.Payload())
}

func (r *rig) Outer(_ context.Context, from State, ev Event) (bool, error) {
	return r.ask("Outer", from, ev)
}

func (r *rig) Download(_ context.Context, url string) (string, error) {
	return "body of " + url, r.note("Download", url)
}

func (r *rig) Patience(_ context.Context, from State, ev Event) time.Duration {
	r.tell("Patience")
	r.patienceSaw = Step{From: from, Event: ev}
	return time.Second
}

func (r *rig) Route(context.Context) (RouteOutcome, error)   { return r.route, r.note("Route") }
func (r *rig) Launch(context.Context) (LaunchOutcome, error) { return r.launch, r.note("Launch") }

func (r *rig) Move(_ context.Context, why string) error             { return r.note("Move", why) }
func (r *rig) MayLeaveOuter(context.Context) error                  { return r.note("MayLeaveOuter") }
func (r *rig) MayEnterOuter(context.Context) error                  { return r.note("MayEnterOuter") }
func (r *rig) MayEnterInner(_ context.Context, why string) error    { return r.note("MayEnterInner", why) }
func (r *rig) MayClose(context.Context) error                       { return r.note("MayClose") }
func (r *rig) EachOuter(context.Context) error                      { return r.note("EachOuter") }
func (r *rig) EachInner(context.Context) error                      { return r.note("EachInner") }
func (r *rig) Touch(context.Context) error                          { return r.note("Touch") }
func (r *rig) Serve(_ context.Context, id int) error                { return r.note("Serve", id) }
func (r *rig) Keep(_ context.Context, body string, err error) error { return r.note("Keep", body, err) }

func (r *rig) LeaveInner(context.Context)  { r.tell("LeaveInner", r.State()) }
func (r *rig) LeaveOuter(context.Context)  { r.tell("LeaveOuter", r.State()) }
func (r *rig) EnterOuter(context.Context)  { r.tell("EnterOuter", r.State()) }
func (r *rig) Open(context.Context)        { r.tell("Open") }
func (r *rig) OpenChapter(context.Context) { r.tell("OpenChapter") }

func (r *rig) First(_ context.Context, secret string) (bool, error) { return r.ask("First", secret) }
func (r *rig) Second(context.Context, string) (bool, error)         { return r.ask("Second") }
func (r *rig) Wanted(_ context.Context, id int) (bool, error)       { return r.ask("Wanted", id) }
func (r *rig) Bored(context.Context) (bool, error)                  { return r.ask("Bored") }
func (r *rig) Banned(context.Context) (bool, error)                 { return r.ask("Banned") }
func (r *rig) Skip(context.Context) (bool, error)                   { return r.ask("Skip") }
func (r *rig) Ready(context.Context) (bool, error)                  { return r.ask("Ready") }
func (r *rig) Spin(context.Context) (bool, error)                   { return r.ask("Spin") }
