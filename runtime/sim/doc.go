// Package sim finds the orderings that break a system of machines, in go test and
// with their real hooks. It steps a real dispatcher, and chooses from a seed when
// outside events, time-outs and job results enter its queue, and which jobs fail.
//
//	sim.Run(t, func(w *sim.World) {
//		ref := dispatch.Attach(w.Dispatcher(), order.New(hooks))
//		w.Sender("customer", sim.Call(ref, order.EventPay(5, "visa")))
//	})
//
// For a run to repeat, hooks and jobs must not start goroutines, read the wall
// clock, or act in the order of a map. See docs/simulator.md.
//
// # A run
//
// For each seed, [Run] makes a new [World] and calls the [Scenario] to build the system in
// it. The world has a dispatcher with no goroutine of its own, a manual clock, senders that
// stand for the outside, and pools whose jobs run as coroutines. The jobs that machines
// declare with `run` go to such a pool too. Nothing happens in the world except by a move.
//
// A move is one of these: the dispatcher takes a step, a sender queues its next message,
// a job runs or fails, a job's result is delivered, or the clock advances. The simulator
// lists the moves that are possible, has a strategy choose one, makes it, and checks the
// invariants. It repeats that until no move is possible or something has gone wrong. The
// kinds of [Failure] say what counts as wrong.
//
// # Finding and explaining a failure
//
// The random strategy draws every choice from the seed. Rare orderings usually need one thing
// to be delayed for a long time, so it does not choose evenly. Each seed gives the kinds of
// move its own weights, and holds back senders and the clock for parts of the run.
//
// Every run records its choices. When one fails, the simulator shrinks it: it replays the record
// with moves removed or simplified, and keeps each shorter run that fails in the same way. The
// failure's trace is that of the simplest. Some seeds are also run twice, to catch a scenario
// that does not repeat.
//
// Across all runs, the simulator notes which arcs were taken, and the [Report] lists the rest.
package sim
