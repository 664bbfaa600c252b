package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

const (
	// memoryFormat is the version of the JSON in the Memory column. Every later release must read it.
	memoryFormat = 1
	// maxMemory is the size in bytes past which the Memory column may not grow. Each step reads and writes all of it.
	maxMemory = 4 << 20
	// A sweep lists thousands of rows at a time, so it reads largeMemory in place of a column of more than maxListedMemory bytes.
	maxListedMemory = 2 << 10
	largeMemory     = `"large"`
)

// memoryDocument is the JSON in the Memory column. The column is NULL while the machine remembers nothing but its state.
type memoryDocument struct {
	Format int `json:"format"`
	// State is the state that the jobs were saved with. They are void if something else has changed the row's state.
	State string `json:"state"`
	// Machine is the machine's own snapshot.
	Machine json.RawMessage `json:"machine"`
	Jobs    []storedJob     `json:"jobs,omitempty"`
	// Finished has the marks of the finished jobs that the machine which saved the row lacks.
	Finished finishedJobs `json:"finished,omitempty"`
}

// loadMemory gives a machine that is fresh from Restore what its row remembers, and returns its jobs. It runs no hook.
func (d *definition[S, E]) loadMemory(machine Machine[S, E], column sql.NullString) (*jobSet[E], error) {
	var doc memoryDocument
	jobs := &jobSet[E]{}
	sameVisit := false
	if column.String != "" {
		if err := doc.decode(column.String); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnreadableMemory, err)
		}
		sameVisit = d.names.state(doc.State) == machine.State().String()
		if sameVisit {
			jobs.finished, doc.Machine = d.readFinished(machine, doc)
		}
		if err := loadSnapshot(machine, doc.Machine); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnreadableMemory, err)
		}
	}
	runner, ok := machine.(contract.JobRunner[E])
	if !ok {
		return jobs, nil
	}
	return jobs, jobs.resume(context.Background(), runner, doc.Jobs, sameVisit)
}

func (doc *memoryDocument) decode(text string) error {
	err := json.Unmarshal([]byte(text), doc)
	if doc.Format > memoryFormat {
		return fmt.Errorf("it is of format %d, and this program reads up to %d", doc.Format, memoryFormat)
	}
	if err != nil {
		return err
	}
	if doc.Format < 1 {
		return errors.New("it has no format")
	}
	for _, job := range doc.Jobs {
		if job.Name == "" || job.Key == "" {
			return errors.New("a job has no name or no key")
		}
	}
	return nil
}

func loadSnapshot(machine contract.Inspector, snapshot []byte) error {
	rememberer, ok := machine.(contract.Rememberer)
	if !ok {
		return errors.New("this machine has no history, deferred events or jobs; to forget the row's, set the column to NULL")
	}
	return rememberer.LoadMemory(snapshot)
}

// storedJobs returns the unfinished jobs in a Memory column, without building a machine. It finds none in a value that it cannot read.
func storedJobs(column sql.NullString) []storedJob {
	if column.String == "" {
		return nil
	}
	var doc memoryDocument
	if err := doc.decode(column.String); err != nil {
		return nil
	}
	return doc.Jobs
}

// encodeMemory returns the value for the Memory column.
func encodeMemory(machine contract.Inspector, jobs []storedJob, finished finishedJobs) (sql.NullString, error) {
	rememberer, ok := machine.(contract.Rememberer)
	if !ok {
		return sql.NullString{}, nil
	}
	snapshot, err := rememberer.SaveMemory()
	finished = finished.notIn(snapshot)
	if err == nil && snapshot == nil && len(finished) > 0 {
		snapshot, err = rememberer.Snapshot()
	}
	if err != nil || snapshot == nil {
		return sql.NullString{}, err
	}
	_, state, _ := machine.Status()
	text, err := json.Marshal(memoryDocument{Format: memoryFormat, State: state, Machine: snapshot, Jobs: jobs, Finished: finished})
	return notNull(string(text)), err
}

// sameMemory compares two values by their meaning, since a jsonb column changes the spelling of its values.
func sameMemory(a, b sql.NullString) bool {
	if a == b {
		return true
	}
	var first, second any
	firstErr := json.Unmarshal([]byte(a.String), &first)
	secondErr := json.Unmarshal([]byte(b.String), &second)
	return firstErr == nil && secondErr == nil && reflect.DeepEqual(first, second)
}
