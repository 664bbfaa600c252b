package temporal

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// The names of the two activities. Change a name when its messages change, so that an old worker refuses them.
const (
	attemptActivity = "fsmgen.attempt.1"
	askActivity     = "fsmgen.ask.1"
)

// attemptRequest asks a worker to run an attempt.
type attemptRequest struct {
	Spec engine.Spec
	// ID is the activity's ID. Engine is the task queue for the attempt's linkRequests.
	ID, Engine string
	Patience   time.Duration
	// Ready holds the input that was available at launch, so that most attempts need no linkRequest to read.
	Ready []fetched `json:",omitempty"`
}

// fetched is a request for input, and its result.
type fetched struct {
	Fetch engine.Fetch
	Batch engine.Batch
}

// maxReady limits the batches in an attemptRequest. It is enough for 16,000 source tasks, and keeps the request to
// about 20 MB.
const maxReady = 16

// addReadyInput adds to the request the batches of input that the engine can give without waiting.
func (r *attemptRequest) addReadyInput(ctx context.Context, link engine.Link) error {
	for edge := range r.Spec.Sources {
		from := 0
		for len(r.Ready) < maxReady {
			batch, err := link.Fetch(ctx, engine.Fetch{Edge: edge, From: from, NoWait: true})
			if err != nil {
				return err
			}
			if batch.Next == from && !batch.Last {
				break // Nothing more is ready on this edge.
			}
			r.Ready = append(r.Ready, fetched{Fetch: engine.Fetch{Edge: edge, From: from}, Batch: batch.Trimmed()})
			if batch.Last {
				break
			}
			from = batch.Next
		}
	}
	return nil
}

// linkRequest is a call that a remote attempt makes on its engine.Link: Fetch if that field is set, and otherwise
// AwaitCommit.
type linkRequest struct {
	// Attempt is the ID of the attemptRequest.
	Attempt string
	Fetch   *engine.Fetch `json:",omitempty"`
}

// linkReply is the engine's reply to a linkRequest.
type linkReply struct {
	Batch   engine.Batch
	Stopped bool `json:",omitempty"`
}

// heartbeatDetails is sent with each heartbeat. Signs increases only if the task's own code has shown life since
// the last one.
type heartbeatDetails struct {
	Progress float32
	Signs    int
}

// maxInline is the largest message that travels through Temporal. It is far below the 256 KB at which Temporal
// warns, and the 2 MB that it refuses.
const maxInline = 32 << 10

// envelope carries a message, either inline or in a file of the folder that all hosts share.
type envelope struct {
	Folder string
	Inline json.RawMessage `json:",omitempty"`
	File   string          `json:",omitempty"`
}

// pack puts a message in an envelope.
func pack[Message any](folder string, message Message) (envelope, error) {
	text, err := json.Marshal(message)
	if err != nil || len(text) <= maxInline {
		return envelope{Folder: folder, Inline: text}, err
	}
	env := envelope{Folder: folder, File: "message-" + rand.Text()}
	return env, os.WriteFile(filepath.Join(folder, env.File), text, 0o600)
}

// unpack takes the message out of an envelope, and removes its file. A file that is never read is removed with the
// run's folder.
func unpack[Message any](env envelope) (message Message, err error) {
	if env.File != "" {
		path := filepath.Join(env.Folder, filepath.Base(env.File))
		env.Inline, err = os.ReadFile(path)
		if err != nil {
			return message, notShared(env.Folder, err)
		}
		err = os.Remove(path)
	}
	return message, errors.Join(err, json.Unmarshal(env.Inline, &message))
}

func notShared(folder string, err error) error {
	return fmt.Errorf("either the run is over, or the engine and this worker do not share the folder %s: %w", folder, err)
}
