package engine

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Collector is a committer for an output that attempts write apart from each other, and that keeps only the winners' work.
type Collector interface {
	commit.Committer
	// Place says where attempts write, such as a folder or a table. It is asked after Setup, and tasks get it from Task.Place.
	Place() string
	// Collect comes just before Commit. Attempts that lost may still be running.
	Collect(ctx context.Context, winners []Winner) error
	// Cleanup removes what losers have left, when all attempts have returned. An output gets either this or Abort.
	Cleanup(ctx context.Context) error
}

// Recoverer is a committer that can take over what an earlier run has staged. With any other, a restart runs the vertex's tasks again.
type Recoverer interface {
	commit.Committer
	// Adopt comes before any other call in a run that has a History, the first one too. The id stays the same over
	// restarts, so name what you stage after it. Setup must then keep what is there.
	Adopt(ctx context.Context, id string) error
	// RecoverTask comes after Setup, and reports whether the work of an earlier winner is still whole. If not, its
	// task runs again. The members of a group may call it at the same time.
	RecoverTask(ctx context.Context, w Winner) (bool, error)
}

// Verifier is a committer that can tell whether a commit that a crash cut short has landed. With any other, that fails the DAG.
type Verifier interface {
	commit.Committer
	// Landed comes before Setup. After true, neither Setup nor Commit is called. After false, both are.
	Landed(ctx context.Context) (bool, error)
}

// Winner is the attempt whose work counts for a task.
type Winner struct {
	Vertex  string
	Attempt model.AttemptID
	// Files lists what it made for this output with Task.Create.
	Files []File
}

// File is a file of an output, by its name there.
type File struct {
	Name string
	Size int64
}
