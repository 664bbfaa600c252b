package sqlstore

import (
	"context"
	"errors"
	"sync"
)

// errJobEnded is why a job's context ends when its visit has ended, or another worker has taken it over.
var errJobEnded = errors.New("the job has ended, or its lease has been lost")

// jobSignals carries news of committed steps to the workers of the same Store. It only makes them
// prompt. Workers also poll the Jobs table, which is how they hear of the steps of other processes.
type jobSignals struct {
	// due holds a token if a job may have become due since the workers last looked.
	due chan struct{}

	mu sync.Mutex
	// running has, for each job that is running here, the function that ends its context.
	running map[string]*context.CancelCauseFunc
}

func newJobSignals() *jobSignals {
	return &jobSignals{due: make(chan struct{}, 1), running: map[string]*context.CancelCauseFunc{}}
}

func (s *jobSignals) send(changes jobChanges) {
	if len(changes.started) > 0 || len(changes.woken) > 0 {
		select {
		case s.due <- struct{}{}:
		default:
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range changes.ended {
		if cancel, ok := s.running[key]; ok {
			(*cancel)(errJobEnded)
		}
	}
}

// watch has cancel called if a step ends a job, until stop is called.
func (s *jobSignals) watch(key string, cancel context.CancelCauseFunc) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[key] = &cancel
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.running[key] == &cancel { // A later attempt may have replaced this one.
			delete(s.running, key)
		}
	}
}
