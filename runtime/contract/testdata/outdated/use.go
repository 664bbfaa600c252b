// Package toggle hands the output of an earlier fsmgen to the runtime, and must not compile.
// Do not regenerate toggle_fsm.go.
package toggle

import (
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

func use(d *dispatch.Dispatcher) {
	dispatch.Attach(d, New(nil))
	dispatch.AttachAs(d, "name", New(nil))
	dispatch.Attach[Event](d, New(nil))
	var _ dispatch.Machine[Event] = New(nil)
	sqlstore.New[int64](nil, sqlstore.Table{}, func(s State) (*Machine, error) { return Restore(nil, s) })
	sim.Explore(func(w *sim.World) {
		ref := dispatch.Attach(w.Dispatcher(), New(nil))
		w.Sender("user", sim.Call(ref, EventFlip()))
	})
}
