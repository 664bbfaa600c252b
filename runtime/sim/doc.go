// Package sim finds the orderings that break a system of machines, or proves that there are none,
// in go test and with their real hooks on a real dispatcher.
//
//	sim.Run(t, func(w *sim.World) {
//		ref := dispatch.Attach(w.Dispatcher(), order.New(hooks))
//		w.Sender("customer", sim.Call(ref, order.EventPay(5, "visa")))
//	})
//
// For a run to repeat, hooks and jobs must not start goroutines, read the wall clock, or act in the
// order of a map. The manual is docs/simulator.md and docs/proofs.md. This overview explains how the package works.
//
// # The world
//
// A [Scenario] builds the system in a [World], which has a dispatcher with no goroutine of its own, and
// pools whose jobs run as coroutines. A World chooses nothing. It performs one action at a time, such as a
// machine's step or a job's work, and reports the effects: what was queued or sent, and which timers were
// started (world.go, outbox.go, members.go, jobs.go). Its checker notes what goes wrong (checker.go, rest.go, goals.go).
//
// Package internal/order holds the queue, the senders, the links and the timers. It lists
// the moves that are possible, and says which action each needs. Everything below shares it.
//
// # Runs
//
// A run joins one World to those rules, in definite time, and has a strategy choose each move (run.go).
// The random strategy draws from a seed (random.go). The tree strategy makes all runs in turn, those with
// the fewest unusual choices first (tree.go). The replay strategy follows a record (replay.go, record.go).
// A failed run is shrunk by replaying simpler records (shrink.go).
//
// Each run keeps a trace, which stays raw unless the run fails (trace.go). It then becomes the text of a [Failure], and
// its steps as data (narrator.go). Those can be saved for fsmdraw (save.go), in the format that package story defines.
//
// # Searches
//
// Package internal/search visits each state once, and finds fair cycles. Its time is a zone (internal/zone). It
// asks a system what an action does in a local state (system.go). The system finds out by putting a World into that
// state, either by restoring its data in place or by replaying a run, and knows the next state by its fingerprint
// (states.go, data.go, internal/memory). An exhaustion starts with the fastest method, and falls back as needed (exhaust.go).
//
// What a search finds is never reported as it is. It is given definite times, and made as a real run in a new
// World (witness.go). So hidden data can make a search miss a failure, but not invent one. [Prove] refuses
// to rely on a search from which anything is hidden (prove.go), while [Run] takes what it can get (explorer.go).
package sim
