package engine

import (
	"github.com/fsmgen/fsmgen/runtime/engine/internal/committer"
)

// Directory returns the committer of a folder that appears whole or not at all, with the files
// that winning attempts made by Task.Create. If the path exists, the run fails with fs.ErrExist.
// It is a Suspender and a Verifier too.
func Directory(path string) Collector { return committer.Directory(path) }

// An output's committer is a commit.Committer, and can do more by also being any of these.
// Package [committer] says when each method is called.
type (
	// Collector keeps only the work of winning attempts. It adds the methods Place, Collect and Cleanup.
	Collector = committer.Collector
	// Recoverer can take over what an earlier run has staged. It adds the methods Adopt and RecoverTask.
	Recoverer = committer.Recoverer
	// Suspender is a Recoverer that can take back a commit and still keep the work. It adds the method Suspend.
	Suspender = committer.Suspender
	// Verifier can tell whether a commit that a crash cut short has landed. It adds the method Landed.
	Verifier = committer.Verifier
)

// Winner is the attempt whose work counts for a task. It has the name of the Vertex, the id of the Attempt, and the Files that it made with Task.Create.
type Winner = committer.Winner

// File is a file of an output. It has a Name there, a Size and, in a run with a History, a Digest of its bytes.
type File = committer.File
