package vm

// Source is what a manager knows of a vertex that feeds its own. It is for reading.
type Source struct {
	Edge
	// Configured says that Tasks is final. Until then Tasks is Deferred.
	Configured bool
	Tasks      int
	// Succeeded counts the tasks that have succeeded at least once, or whose failure is tolerated.
	Succeeded int
	// Finished says that the vertex has succeeded.
	Finished bool

	succeeded, reported taskSet
}

// TaskSucceeded reports whether a task is among those that Succeeded counts.
func (s *Source) TaskSucceeded(task int) bool { return s.succeeded.has(task) }

func (s *Source) complete() bool { return s.Configured && s.Succeeded >= s.Tasks }

type taskSet []bool

func (s taskSet) has(task int) bool { return task >= 0 && task < len(s) && s[task] }

// add reports whether the task is new.
func (s *taskSet) add(task int) bool {
	if missing := task + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]bool, missing)...)
	}
	isNew := !(*s)[task]
	(*s)[task] = true
	return isNew
}
