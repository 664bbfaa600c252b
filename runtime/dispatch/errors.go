package dispatch

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// Errors to test for with errors.Is. Each but ErrAbandoned means that the event was not accepted.
var (
	// ErrClosed means that Close has been called.
	ErrClosed = errors.New("dispatch: the dispatcher is closed")
	// ErrDetached means that Detach has been called.
	ErrDetached = errors.New("dispatch: the machine is detached")
	// ErrAttached means that the Ref is from an Attach of a machine that a dispatcher still held.
	ErrAttached = errors.New("dispatch: the machine is already attached; Detach it and Drain before you attach it again")
	// ErrWouldDeadlock means that a hook, or a caller with a job's context, tried to wait for the dispatcher that waits for it.
	ErrWouldDeadlock = errors.New("dispatch: waiting here could deadlock")
	// ErrAbandoned comes with the context's error from a Call that gave up waiting.
	// Its event is still handled, and a failure goes to the error handler.
	ErrAbandoned = errors.New("dispatch: the event was accepted and will be handled, but the caller stopped waiting")

	errInHook = fmt.Errorf("%w: this is a hook's context; from a hook, use Send", ErrWouldDeadlock)
	errCycle  = fmt.Errorf("%w: the dispatcher is waiting for this very hook to return; from a hook, use Send", ErrWouldDeadlock)
	errManual = fmt.Errorf("%w: a Manual dispatcher, such as the simulator's, moves only by Step; use Send", ErrWouldDeadlock)
	errInJob  = fmt.Errorf("%w: this is a job's context, and Drain and Close wait for jobs", ErrWouldDeadlock)
)

// Failure describes a step that failed. The error handler gets it.
type Failure struct {
	// Machine and Event are names. They hold no payload.
	Machine, Event string
	// Retry is set for a time-out or a job's result that will be fired again, and for a duration hook that will be asked again.
	Retry bool
	// Attempts is set for a job's result that has been fired more than once. It counts those times.
	Attempts int
	// Err is what Fire returned, or a *PanicError.
	Err error
}

func (f *Failure) Error() string { return fmt.Sprintf("%s: %s: %v", f.Machine, f.Event, f.Err) }

// Unwrap returns Err.
func (f *Failure) Unwrap() error { return f.Err }

// PanicError is a panic in a hook or job.
type PanicError struct {
	// Value is nil if the goroutine exited, as it does for t.FailNow.
	Value any
	Stack []byte

	tookEffect bool
}

// Recovered makes the error for a value from recover. Call it from the deferred
// function, where the stack still shows the panic.
func Recovered(value any) *PanicError { return &PanicError{Value: value, Stack: debug.Stack()} }

func (e *PanicError) Error() string {
	if e.Value == nil {
		return "runtime.Goexit was called"
	}
	return fmt.Sprint("panic: ", e.Value)
}

// Unwrap returns the value, if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// TookEffect reports whether the panic came from a step whose event had already
// taken effect. The generated function of the same name calls it.
func (e *PanicError) TookEffect() bool { return e.tookEffect }

// tookEffect reports whether the event that failed with err took effect all the same.
func tookEffect(err error) bool {
	var outermost contract.EffectReporter
	return errors.As(err, &outermost) && outermost.TookEffect()
}
