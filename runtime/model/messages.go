package model

// MessageKind says what a Message is. Journals store these numbers.
type MessageKind uint8

const (
	// Data says what an attempt has written to an edge.
	Data MessageKind = iota + 1
	// InputFailed withdraws an attempt's Data.
	InputFailed
	// ForManager is a task's own word to a vertex's manager.
	ForManager
	// Wrote says that an attempt has made a file of an output.
	Wrote
)

// Message is what an attempt sends to a vertex.
type Message struct {
	Kind MessageKind
	From AttemptID `json:",omitzero"`
	// To names the vertex, or the output of a Wrote.
	To string
	// Payload is the text of a ForManager, the name of a Wrote, or the records of a Data if they are few.
	Payload []byte `json:",omitempty"`
	// FileSize is that of a Wrote, and is set for a Data if its records are in a file.
	FileSize int64 `json:",omitempty"`
	// Digest tells the contents of that file from any others. It is 0 where none was taken.
	Digest uint64 `json:",omitempty"`
	// Sizes lists the partitions that hold records.
	Sizes []PartitionSize `json:",omitempty"`
}

// PartitionSize is how much a task has written to one partition.
type PartitionSize struct {
	Partition int
	Bytes     int64
}

// ReadError is a consumer's complaint about a source attempt's output.
type ReadError struct {
	Reporter AttemptID
	// Certain is set when the fault cannot be the reader's, so that one complaint is enough.
	Certain bool
	Err     error
}

// Tally counts attempts that did not go plainly.
type Tally struct {
	Failed, Killed int
	// Twins counts those that were added to race a slow one.
	Twins int
}

// Add adds another tally to this one.
func (t *Tally) Add(other Tally) {
	t.Failed += other.Failed
	t.Killed += other.Killed
	t.Twins += other.Twins
}
