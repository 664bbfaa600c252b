package temporal

import (
	"context"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// A change to a message needs a new name, so that an old worker refuses it.
const (
	attemptActivity = "fsmgen.attempt.1"
	askActivity     = "fsmgen.ask.1"
)

// order is an attempt, on its way to a worker.
type order struct {
	Spec engine.Spec
	// ID is the activity's, and Engine the queue to ask on.
	ID, Engine string
	Patience   time.Duration
	// Ready answers the questions that need no waiting, so most attempts ask none.
	Ready []fetched `json:",omitempty"`
}

type fetched struct {
	Fetch engine.Fetch
	Batch engine.Batch
}

// maxReady is enough for 16,000 source tasks, and keeps an order to about 20 MB.
const maxReady = 16

func (o *order) addReadyInput(ctx context.Context, link engine.Link) error {
	for edge := range o.Spec.Sources {
		for from, more := 0, true; more && len(o.Ready) < maxReady; {
			batch, err := link.Fetch(ctx, engine.Fetch{Edge: edge, From: from, NoWait: true})
			if err != nil {
				return err
			} else if batch.Next == from && !batch.Last {
				break
			}
			o.Ready = append(o.Ready, fetched{engine.Fetch{Edge: edge, From: from}, batch.Trimmed()})
			from, more = batch.Next, !batch.Last
		}
	}
	return nil
}

// question is a Fetch, or else asks for the commit grant.
type question struct {
	// Attempt is the ID of its order.
	Attempt string
	Fetch   *engine.Fetch `json:",omitempty"`
}

type answer struct {
	Batch   engine.Batch
	Stopped bool `json:",omitempty"`
}

// beat is the detail of a heartbeat. Signs grows only while the task's own code shows life.
type beat struct {
	Progress float32
	Signs    int
}
