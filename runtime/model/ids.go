package model

import "fmt"

// VertexID is the index of a vertex in its DAG, from 0.
type VertexID int32

// TaskID names one task of a vertex. Index starts at 0.
type TaskID struct {
	Vertex VertexID
	Index  int32
}

// AttemptID names one run of a task. Number starts at 0, and is the version of the data that the run makes.
type AttemptID struct {
	Task   TaskID
	Number int32
	// Restart is the number of times that the DAG had been resumed when the attempt was created. It keeps IDs
	// unique when a crash loses the record of an attempt, so that its Number is used again.
	Restart int32 `json:",omitempty"`
}

// OutputID is the index of an output among all the outputs of its DAG, from 0.
type OutputID int32

func (v VertexID) String() string  { return fmt.Sprintf("vertex %d", int32(v)) }
func (t TaskID) String() string    { return fmt.Sprintf("%v task %d", t.Vertex, t.Index) }
func (a AttemptID) String() string { return fmt.Sprintf("%v attempt %d", a.Task, a.Number) }
