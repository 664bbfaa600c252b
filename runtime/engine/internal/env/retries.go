package env

import (
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// LogRetry tells the user of a failed attempt whose task goes on. It logs the first ten of
// a run, and then only the 100th, the 1,000th and so on, so a million failures take 15 lines.
func (e *Env) LogRetry(id model.AttemptID, why model.Termination) {
	e.retries++
	if e.retries > 10 && !isPowerOfTen(e.retries) {
		return
	}
	message := "engine: an attempt has failed, and its task is retried"
	if e.retries >= 10 {
		message += "; from now on only some retries are logged"
	}
	e.Supervisor.LogWarning(message,
		"dag", e.Plan.Name,
		"vertex", e.Plan.Vertices[id.Task.Vertex].Name,
		"task", id.Task.Index,
		"attempt", id.Number,
		"error", failure.Reason(why.Cause, why.Err),
		"retries", e.retries,
	)
}

func isPowerOfTen(n int) bool {
	for n >= 10 && n%10 == 0 {
		n /= 10
	}
	return n == 1
}
