package engine

import "github.com/fsmgen/fsmgen/runtime/commit"

// crew is the default executor. Every job starts at once, on an idle goroutine if there
// is one: a new goroutine would grow its stack, which costs more than a short task does.
type crew chan *commit.Job

func (c crew) Execute(job *commit.Job) {
	select {
	case c <- job:
	default:
		go c.work(job)
	}
}

func (crew) Pause(*commit.Job, func() bool) bool { return true }

// work ends when the crew is closed.
func (c crew) work(job *commit.Job) {
	for ; job != nil; job = <-c {
		job.Finish()
	}
}
