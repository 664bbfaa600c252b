// Package cache is a cache with invalidation, on a network that reorders messages. The bug is to keep a value
// that its own invalidation has overtaken, and which then stays stale for ever.
package cache

//go:generate go tool fsmgen gen .

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// ReplicaLink is the way back to a replica, which it sends along with its request.
type ReplicaLink = dispatch.Sender[ReplicaEvent]

type origin struct {
	replicas []ReplicaLink
	version  int // It stands for the data too.
}

func (o *origin) Update(context.Context) error {
	o.version++
	for _, link := range o.replicas {
		if err := link.Send(ReplicaEventInvalidate(o.version)); err != nil {
			return err
		}
	}
	return nil
}

func (o *origin) SendValue(_ context.Context, replyTo ReplicaLink) error {
	return replyTo.Send(ReplicaEventValue(o.version))
}

type replica struct {
	origin  dispatch.Sender[OriginEvent]
	replyTo ReplicaLink
	bug     bool

	kept   int // The version of the copy.
	newest int // The latest version that an invalidation has named.
}

func (r *replica) SendFetch(context.Context) error { return r.origin.Send(OriginEventFetch(r.replyTo)) }

func (r *replica) NoteVersion(_ context.Context, version int) error {
	r.newest = max(r.newest, version)
	return nil
}

func (r *replica) IsOutdated(_ context.Context, version int) (bool, error) {
	return version < r.newest && !r.bug, nil
}

func (r *replica) Keep(_ context.Context, version int) error {
	r.kept = version
	return nil
}

// Scenario returns an origin that is written twice, and replicas that are each read twice. With bug, a replica keeps any value that it gets.
func Scenario(replicas int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		network := w.Network(sim.Faults{Reorder: true})
		source := &origin{}
		originRef := dispatch.AttachAs(w.Dispatcher(), "origin", NewOriginMachine(source))
		write := sim.Call(originRef, OriginEventWrite())
		w.Sender("the writer", write, write)

		for i := range replicas {
			name := fmt.Sprint("replica ", i)
			hooks := &replica{origin: sim.Link(network, originRef), bug: bug}
			m := NewReplicaMachine(hooks)
			ref := dispatch.AttachAs(w.Dispatcher(), name, m)
			hooks.replyTo = sim.Link(network, ref)
			source.replicas = append(source.replicas, hooks.replyTo)
			read := sim.Call(ref, ReplicaEventRead())
			w.Sender(fmt.Sprint("reader ", i), read, read)
			w.AtRest("no stale copy", func() error {
				if m.State() == ReplicaStateFilled && hooks.kept != source.version {
					return fmt.Errorf("%s has version %d, but the origin has %d", name, hooks.kept, source.version)
				}
				return nil
			})
		}
	}
}
