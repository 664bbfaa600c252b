package model

// MessageKind says who a Message is for.
type MessageKind uint8

const (
	// Data says that one output of a source attempt is ready for its consumers.
	Data MessageKind = iota + 1
	// InputFailed withdraws all the data of a source attempt.
	InputFailed
	// Split gives one task its share of a root input.
	Split
	// ForManager goes to a vertex's manager, such as a report of output sizes.
	ForManager
	// ForInitializer goes to the initializer of a root input.
	ForInitializer
)

// Message is what attempts, initializers and managers send each other through vertices.
type Message struct {
	Kind MessageKind
	From AttemptID
	To   VertexID
	// Input names the root input of a Split or a ForInitializer.
	Input string
	// Index is the source's output for Data, and the task for a Split.
	Index   int
	Payload []byte
}

// InputPlan is what the initializer of a root input found.
type InputPlan struct {
	// Tasks is the vertex's task count, or -1 to leave it as it is.
	Tasks  int
	Splits []Message
}

// TaskSpec is what a manager decides about a task that it schedules.
type TaskSpec struct {
	// Inputs and Outputs count the task's physical ends of each edge.
	Inputs, Outputs map[EdgeID]int
	Recovered       bool
}

// Status is what a running attempt reports with a heartbeat.
type Status struct {
	// Progress runs from 0 to 1.
	Progress     float32
	MadeProgress bool
	SawReadError bool
}

// ReadError is a consumer's complaint about a source attempt's output.
type ReadError struct {
	Reporter AttemptID
	Input    int
	// Version is the number of the attempt that made the data.
	Version int32
	// Certain is set when the fault cannot be the reader's, so that one complaint is enough.
	Certain bool
	// Consumers is how many tasks read the output.
	Consumers int
	Err       error
}

// SchedulerChange is what the DAG's scheduler is told of an attempt.
type SchedulerChange uint8

// An attempt wants a slot, or has given one back.
const (
	AttemptWaiting SchedulerChange = iota + 1
	AttemptEnded
)

// Counters are increments, by counter name.
type Counters map[string]int64

// History is what an earlier run of a DAG recorded.
type History struct {
	// End is set if that run finished, and then Attempts need not be.
	End      End
	Attempts map[AttemptID]End
}
