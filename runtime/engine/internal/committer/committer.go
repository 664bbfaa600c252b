// Package committer holds the interfaces through which an output's committer can do more than
// set up, commit and abort, and the committer of a folder, which implements them all.
package committer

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
	// Cleanup removes what losers have left, when all attempts have returned. An output that stands gets this in place of Abort.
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

// Suspender is a Recoverer that can take back a commit and still keep the work. Any other
// Recoverer is aborted if its run is stopped or fails once its commit has begun.
type Suspender interface {
	Recoverer
	// Suspend comes in place of Abort when a later run may go on. It takes back a commit that has landed, and keeps what is staged.
	// It also comes after Landed if a crash has left other outputs of the same commit unpublished. Adopt and Setup then follow.
	Suspend(ctx context.Context) error
}

// Verifier is a committer that can tell whether a commit that a crash cut short has landed. With any other, the restart fails and aborts the output.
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
	// Digest stands for its bytes. It is 0 in a run without a History, and in a journal of format 1.
	Digest uint64
}

// FilesOf returns the files of one output that an attempt's messages tell of.
func FilesOf(output string, messages []model.Message) []File {
	var files []File
	for _, m := range messages {
		if m.Kind == model.Wrote && m.To == output {
			files = append(files, File{Name: string(m.Payload), Size: m.FileSize, Digest: m.Digest})
		}
	}
	return files
}

// SameFiles reports whether two attempts have made the same files. It goes by the size alone where the earlier has no digest.
func SameFiles(earlier, later []File) bool {
	byName := make(map[string]File, len(later))
	for _, file := range later {
		byName[file.Name] = file
	}
	for _, old := range earlier {
		file, exists := byName[old.Name]
		if !exists || file.Size != old.Size || old.Digest != 0 && file.Digest != old.Digest {
			return false
		}
	}
	return len(earlier) == len(later)
}
