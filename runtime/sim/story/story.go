// Package story defines the file in which the simulator saves a failure, and from which fsmdraw draws it.
//
// A [Story] lists the participants of one run, and has a [Step] for each line of the failure's trace.
// Package sim writes it with encoding/json, and [Parse] reads it back. Both sides depend on
// this package, so it imports only the standard library.
package story

// Format is the version of the file. It changes when an older reader would misread a newer file.
const Format = 1

// Story is a run that went wrong.
type Story struct {
	Format int `json:"format"`
	// Test is the name of the test that failed, if it is known.
	Test string `json:"test,omitempty"`
	// Kind is the text of a sim.Kind, such as "reached a reject".
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Replay repeats the run. If it is empty, Seed does. The file has the seed as a string, since JavaScript would round it.
	Seed   uint64 `json:"seed,string,omitempty"`
	Replay string `json:"replay,omitempty"`

	Participants []Participant `json:"participants"`
	Steps        []Step        `json:"steps"`
	// Cycle is the number of steps at the end that can repeat for ever, or 0.
	Cycle int `json:"cycle,omitempty"`
}

// Participant is someone who acts in a run, or is acted on.
type Participant struct {
	Role Role   `json:"role"`
	Name string `json:"name"`
	// State is a machine's state before its first step. It is empty if the run ended before the machine was started.
	State string `json:"state,omitempty"`
}

// Role says what a participant is.
type Role string

// These are the roles.
const (
	// Sender stands for all the outside parties of one name.
	Sender  Role = "sender"
	Machine Role = "machine"
	// Job stands for each start of one job that a machine declares, or for all the jobs that its hooks submit.
	Job Role = "job"
	// Network stands for all the links of a run.
	Network Role = "network"
	Clock   Role = "clock"
	// Scenario stands for the test's own code, which sets the system up and checks it.
	Scenario Role = "scenario"
)

// Step is one thing that happened.
type Step struct {
	// From is who acts, and To is on whom, as indexes of participants. They are equal if the step concerns only one.
	From int `json:"from"`
	To   int `json:"to"`
	// Text is the trace's line, without its indentation.
	Text string `json:"text"`
	// Event is the name of the step's event, if it has one.
	Event string `json:"event,omitempty"`
	// State is the state of To afterwards, if this is a step of that machine.
	State string `json:"state,omitempty"`
	Fault Fault  `json:"fault,omitempty"`
}

// Fault says what went wrong in a step. It is empty for an ordinary one. A fault need not be why the run failed.
type Fault string

// These are the faults.
const (
	// Lost is a message that never joins its machine's queue.
	Lost Fault = "lost"
	// Failed is an error, a crash, or a job that blocks.
	Failed Fault = "failed"
)

// CycleStart returns the index of the first step of the cycle. Without a cycle, that is the number of steps.
func (s *Story) CycleStart() int { return len(s.Steps) - s.Cycle }
