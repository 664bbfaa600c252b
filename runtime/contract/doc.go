// Package contract states what the code that fsmgen generates offers to the runtime.
//
// Generated code imports only the standard library, so it cannot name these interfaces.
// It satisfies them structurally, and for that reason their methods use only standard
// types and the machine's own State and Event types. Most programs never import this
// package. It is for those who work on the generator, and for those who write a runtime
// of their own.
//
// Each small interface describes one ability of a generated machine:
//
//   - [Stepper] handles events, and [Asker] tells what one would do or did.
//   - [ActionLister] tells which events can take an arc now.
//   - [Starter] enters the initial state.
//   - [TimerRunner] and [TimerResumer] hand the machine's time-outs to a [Timers].
//   - [Inspector] and [Observable] describe the machine and its steps.
//   - [Attachable] lets one dispatcher at a time claim the machine.
//   - [VisitTracker] tells which states an arc (a transition) leaves.
//
// [Dispatchable] combines those that packages dispatch and sim need, and [Storable] those
// that package sqlstore needs. [Event], [Name], [StepError] and [RaisedError] describe the
// values that pass between a machine and its runtime.
//
// A machine carries no code for a feature that it does not use, so the remaining interfaces
// are optional: [StartReporter], [Statechart], [Rememberer], [Deferrer] and [JobRunner],
// which hands the machine's jobs to a [Jobs].
//
// States and events are identified by their stored names: the strings that String returns,
// which stay the same when a machine is edited. Unless a method says otherwise, only the
// goroutine that owns the machine may call it.
//
// # Changing the contract
//
// Generated files are committed, so they can be older than the runtime that they are
// compiled with. [Current] turns that into a compile error that names the cure. When the
// runtime starts to rely on a new method, or on new behaviour of an old one:
//
//  1. Change the interface here, and gen/gocode/templates/contract.go.tmpl to match.
//  2. Raise the number in the name of Current's method, in both places.
//  3. Run go generate.
package contract
