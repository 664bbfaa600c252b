package sim

import (
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// World is one copy of the system. Its methods are for the scenario, and for hooks and jobs as they run.
type World struct {
	dispatcher *dispatch.Dispatcher
	controls   dispatch.Controls
	host       host
	catalog    *catalog

	members members
	outbox  outbox
	jobs    jobs
	monitor monitor
	checker checker
	data    declaredData
	trace   trace

	// isSetUp is set once the scenario has returned, and isClosed once the run is over.
	isSetUp, isClosed bool
	// readsClock and readsStats are set once anything has asked for the time, or for the dispatcher's Stats.
	readsClock, readsStats bool
	// cause identifies the present action to a search. It stands for whatever the closures that the action makes may hold.
	cause int
	// mayBeRejected describes the event that is being handled, and overtakes is set if that has gone ahead of queued steps.
	mayBeRejected, overtakes bool
	// refusedLate is set once a machine has refused a message that was sent late. Sent earlier, it might have been accepted.
	refusedLate bool
	// hasEnvironment is set by AttachIn.
	hasEnvironment bool
	links          int32
	cleanups       []func()
}

// host is what drives a World: a run or a search.
type host interface {
	choose(n int) int
	now() time.Duration
	backlog() (queued, timers int)
}

func newWorld(h host, catalog *catalog, coverage *coverage, dog *watchdog) *World {
	w := &World{host: h, catalog: catalog}
	w.monitor = monitor{trace: &w.trace, coverage: coverage, members: &w.members}
	w.jobs.init(w, dog)
	w.checker = checker{trace: &w.trace, monitor: &w.monitor}
	onError := func(f *dispatch.Failure) { w.checker.checkFailure(f, w.mayBeRejected) }
	w.dispatcher, w.controls = dispatch.NewDriven((*driver)(w),
		dispatch.WithExecutor(&w.jobs), dispatch.WithMonitor(&w.monitor), dispatch.WithErrorHandler(onError))
	w.members.init(w)
	return w
}

// Dispatcher returns the run's dispatcher. Use Attach, Send and Detach with it. The
// calls that wait return an error, since nothing else runs: use a Sender.
func (w *World) Dispatcher() *dispatch.Dispatcher { return w.dispatcher }

// Now returns the run's time, for hooks that need one.
func (w *World) Now() time.Time { return w.dispatcher.Now() }

// Cleanup adds a function to call when the run is over, after the AtRest checks. The last one added is called first.
func (w *World) Cleanup(f func()) { w.cleanups = append(w.cleanups, f) }

// Choose returns a number from 0 to n-1, for the stand-ins of outside systems. Shrinking prefers 0, and a search tries each.
func (w *World) Choose(n int) int {
	if n < 1 {
		panic("sim: Choose needs at least one thing to choose from")
	}
	return w.host.choose(n)
}

// mustBeSettingUp panics if a method that is only for the scenario is called later.
func (w *World) mustBeSettingUp(method string) {
	if w.isSetUp {
		panic("sim: only the scenario itself may call " + method)
	}
}

// setUp builds the system. Like do, it returns effects that are valid until the next action.
func (w *World) setUp(scenario Scenario) []order.Effect {
	scenario(w)
	w.isSetUp = true
	return w.collectEffects()
}

// close ends a World that has been set up, or whose scenario has panicked.
func (w *World) close() {
	w.isClosed = true
	w.jobs.stopPaused()
	w.checker.checkForBlocking(w.jobs.watchdog)
	for _, f := range slices.Backward(w.cleanups) {
		f()
	}
}

// failed reports whether something has gone wrong.
func (w *World) failed() bool { return w.checker.problem != nil }

// do performs an action with the real dispatcher and hooks.
func (w *World) do(a order.Action) []order.Effect {
	w.outbox.effects = w.outbox.effects[:0]
	w.trace.actor = actorOf(a)
	switch a.Kind {
	case order.Event, order.Held:
		w.handle(a)
	case order.Timeout:
		w.controls.StepTimeout(w.members.all[a.Machine].ref, w.catalog.timerNames[a.ID])
		w.afterStep()
	case order.Call:
		w.call(a.ID)
	case order.Crash:
		w.crash(w.members.all[a.Machine])
	case order.RunJob, order.FailJob:
		err := w.jobs.run(w.members.all[a.Machine].jobs[a.ID], a.Kind == order.FailJob)
		w.checker.checkForBlocking(w.jobs.watchdog)
		w.checker.checkForPanic(err)
	case order.DeliverJob:
		w.jobs.deliver(w.members.all[a.Machine].jobs[a.ID])
	}
	effects := w.collectEffects()
	w.trace.actor = byScenario
	return effects
}

// handle sends an event, or takes its step, or both.
func (w *World) handle(a order.Action) {
	m := w.members.all[a.Machine]
	it := w.itemOf(a)
	accepted := a.Route == order.FromQueue || w.offer(m, &it)
	if accepted && a.Route == order.ToQueue {
		a.Route = order.FromQueue
		w.outbox.add(order.Effect{Kind: order.Queue, Action: a})
		return
	}
	if a.Kind == order.Held && !it.lasts {
		m.held.remove(a.ID)
	}
	if !accepted {
		w.refusedLate = w.refusedLate || a.Route == order.Direct
		return
	}

	w.mayBeRejected = it.mayBeRejected
	w.monitor.sentBy = it.queuedBy
	w.controls.Step(it.step)
	w.mayBeRejected = false
	w.afterStep()
	if it.step.StartsTimeouts() {
		w.outbox.add(order.Effect{Kind: order.StopTimer, Action: order.Stopwatch(m.number)})
	}
}

// offer traces the sending of a message, and reports whether its machine accepts it.
func (w *World) offer(m *member, it *item) bool {
	sent := line{kind: eventSent, label: it.sender, machine: m.ref, ev: it.step.Event, err: w.controls.Refusal(m.ref)}
	if sent.err != nil {
		sent.kind = sendRefused
	} else if w.overtakes {
		sent.kind = eventSentEarlier
	}
	w.trace.add(sent)
	return sent.err == nil
}

func (w *World) afterStep() {
	w.jobs.pollsSinceStep = 0
	w.monitor.afterStep()
}

// itemOf returns what an Event or Held action is to send or handle.
func (w *World) itemOf(a order.Action) item {
	if a.Kind == order.Held {
		return w.members.all[a.Machine].held.items[a.ID]
	}
	return w.catalog.item(a.ID, &w.members)
}

// driver is the view of a World that its dispatcher gets. It implements dispatch.Driver.
type driver World

func (d *driver) timer(m dispatch.Member, name string) order.Action {
	return order.Action{Kind: order.Timeout, Machine: d.members.of(m).number, ID: d.catalog.timerNumber(name)}
}

func (d *driver) StartTimer(m dispatch.Member, name string, after time.Duration, sinceAttach bool) {
	d.outbox.add(order.Effect{Kind: order.StartTimer, Action: d.timer(m, name), Length: after, SinceAttach: sinceAttach})
}

func (d *driver) StopTimer(m dispatch.Member, name string) {
	d.outbox.add(order.Effect{Kind: order.StopTimer, Action: d.timer(m, name)})
}

func (d *driver) Backlog() (queued, timers int) {
	d.readsStats = d.readsStats || d.isRunning()
	return d.host.backlog()
}

func (d *driver) Uptime() time.Duration {
	d.readsClock = d.readsClock || d.isRunning()
	return d.host.now()
}

// isRunning leaves out the scenario itself, which runs at time 0, and what comes after the end.
func (d *driver) isRunning() bool { return d.isSetUp && !d.isClosed }
