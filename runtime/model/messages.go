package model

// MessageKind says what a Message is. Journals store these numbers.
type MessageKind uint8

const (
	// Data says what an attempt has written to an edge.
	Data MessageKind = iota + 1
	// InputFailed withdraws an attempt's Data.
	InputFailed
	// ForManager carries a payload from a task's code to a vertex's manager.
	ForManager
	// Wrote says that an attempt has written a file for one of the DAG's outputs.
	Wrote
)

// Message is what an attempt sends to a vertex.
type Message struct {
	Kind MessageKind
	From AttemptID `json:",omitzero"`
	// To names the vertex that receives the message. For Wrote, it names the output.
	To string
	// Payload depends on Kind. It is the task's bytes for ForManager, and the file's name for Wrote. For Data, it
	// holds the records if they are small enough to need no file.
	Payload []byte `json:",omitempty"`
	// FileSize is the size of the file, for Wrote and for Data whose records are in a file.
	FileSize int64 `json:",omitempty"`
	// Digest is a hash of that file's contents, or 0 if none was computed.
	Digest uint64 `json:",omitempty"`
	// Sizes lists the partitions that hold records.
	Sizes []PartitionSize `json:",omitempty"`
	// Records counts the records of Data. Journals do not store it.
	Records int64 `json:",omitempty"`
}

// PartitionSize is how much a task has written to one partition.
type PartitionSize struct {
	Partition int
	Bytes     int64
}

// ReadError reports that an attempt could not read the output of a source attempt.
type ReadError struct {
	Reporter AttemptID
	// Certain is set when the reader cannot be at fault, so that one report is enough to declare the output lost.
	Certain bool
	Err     error
}

// Tally counts the attempts that failed, were killed or were speculative.
type Tally struct {
	Failed, Killed int
	// Twins counts speculative attempts, which are started to race a slow attempt of the same task.
	Twins int
}

// Add adds another tally to this one.
func (t *Tally) Add(other Tally) {
	t.Failed += other.Failed
	t.Killed += other.Killed
	t.Twins += other.Twins
}
