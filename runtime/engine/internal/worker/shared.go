package worker

import (
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"sync"
	"time"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
)

// Shared is a value that a vertex's tasks build once from the records of a source. Package engine documents it for users.
type Shared[T any] struct {
	from  string
	build func(context.Context, iter.Seq2[Record, error]) (T, error)

	mu sync.Mutex
	// latest has the newest value of each vertex.
	latest map[string]*sharedValue[T]
}

// sharedValue is one call of build. value and built are final when done is closed.
type sharedValue[T any] struct {
	// input identifies the records that it is built from.
	input uint64
	done  chan struct{}
	value T
	built bool
}

// NewShared returns a value that build makes from the records of a source vertex or group.
func NewShared[T any](from string, build func(ctx context.Context, records iter.Seq2[Record, error]) (T, error)) *Shared[T] {
	return &Shared[T]{from: from, build: build, latest: map[string]*sharedValue[T]{}}
}

// Get returns the value. The task builds it, or waits for another that does, and takes over if that one fails.
func (s *Shared[T]) Get(ctx context.Context, t *Task) (T, error) {
	var none T
	input, err := t.fetchAll(ctx, s.from)
	if err != nil {
		return none, t.fail(err)
	}
	identity := identify(t.spec.WorkDir, input)
	for {
		shared, isNew := s.claim(t.spec.Vertex, identity)
		if isNew {
			return s.fill(ctx, t, shared, input)
		}
		if err := t.awaitPeer(ctx, shared.done); err != nil {
			return none, t.fail(err)
		}
		if shared.built {
			return shared.value, nil
		}
	}
}

// claim returns the vertex's value for an input, and whether the caller is the one to build it.
func (s *Shared[T]) claim(vertex string, input uint64) (shared *sharedValue[T], isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if shared := s.latest[vertex]; shared != nil && shared.input == input {
		return shared, false
	}
	shared = &sharedValue[T]{input: input, done: make(chan struct{})}
	s.latest[vertex] = shared
	return shared, true
}

// fill builds a value that the task has claimed.
func (s *Shared[T]) fill(ctx context.Context, t *Task, shared *sharedValue[T], input []fetchedEdge) (T, error) {
	var none T
	giveUp := func() { s.settle(t.spec.Vertex, shared, none, false) }
	// The other tasks go on without it after a panic, and as soon as it is told to stop, since build may never return.
	defer giveUp()
	stopWatching := context.AfterFunc(t.attempt, giveUp)
	defer stopWatching()

	value, err := s.build(ctx, t.readFetched(ctx, input))
	if err == nil {
		err = t.failure() // build may have dropped an error, and so have had only some of the records.
	}
	if err != nil {
		return none, err
	}
	s.settle(t.spec.Vertex, shared, value, true)
	return value, nil
}

// settle ends the wait for a value. Only the first call counts.
func (s *Shared[T]) settle(vertex string, shared *sharedValue[T], value T, built bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isClosed(shared.done) {
		return
	}
	shared.value = value
	shared.built = built
	close(shared.done)
	if !built && s.latest[vertex] == shared {
		delete(s.latest, vertex)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// fetchedEdge says where all of a task's records from one source vertex are.
type fetchedEdge struct {
	source string
	pieces []protocol.Piece
}

// fetchAll waits until all the task's records from a source vertex or group have been made.
func (t *Task) fetchAll(ctx context.Context, from string) ([]fetchedEdge, error) {
	edges, err := t.edgesFrom(from)
	if err != nil {
		return nil, err
	}
	var all []fetchedEdge
	for _, i := range edges {
		fetched := fetchedEdge{source: t.spec.Sources[i].Vertex}
		var batch protocol.Batch
		for !batch.Last {
			batch, err = t.link.Fetch(ctx, protocol.Fetch{Edge: i, From: batch.Next})
			if err != nil {
				return nil, err
			}
			fetched.pieces = append(fetched.pieces, batch.Pieces...)
		}
		all = append(all, fetched)
	}
	return all, nil
}

// readFetched is Read for what fetchAll has returned.
func (t *Task) readFetched(ctx context.Context, input []fetchedEdge) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		r := t.newReading(ctx, yield)
		for _, fetched := range input {
			r.readPieces(fetched.source, fetched.pieces)
		}
	}
}

var inputSeed = maphash.MakeSeed()

// identify tells the input of one run, and from one set of source attempts, from any other.
func identify(workDir string, input []fetchedEdge) uint64 {
	var hash maphash.Hash
	hash.SetSeed(inputSeed)
	_, _ = fmt.Fprint(&hash, workDir) // A hash never fails.
	for _, fetched := range input {
		for _, piece := range fetched.pieces {
			maphash.WriteComparable(&hash, piece.From)
			maphash.WriteComparable(&hash, piece.Partitions)
		}
	}
	return hash.Sum64()
}

// heartbeatInterval is how often a task that waits for another one gives a sign of life.
const heartbeatInterval = 50 * time.Millisecond

// awaitPeer waits for the task that is building the value. It keeps its own slot, since that task has all its input and waits for nothing more.
func (t *Task) awaitPeer(ctx context.Context, done <-chan struct{}) error {
	if isClosed(done) {
		return nil
	}
	var heartbeats sync.WaitGroup
	defer heartbeats.Wait()
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	heartbeats.Go(func() {
		ticks := time.Tick(heartbeatInterval)
		for {
			select {
			case <-ticks:
				t.link.Heartbeat(0)
			case <-waiting.Done():
				return
			}
		}
	})
	return commit.Wait(ctx, done)
}
