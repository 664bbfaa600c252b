package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/examples/wordcount/count"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/journal"
)

var errFinishedEarlier = errors.New("an earlier run has finished")

// inputVersion returns the version that ties a journal to its input, after checking that the journal's folder is not an input.
func inputVersion(ctx context.Context, job count.Job) (string, error) {
	for _, input := range job.Inputs {
		if isSameFile(input, job.State) {
			return "", errors.New("--state cannot be an input; give it a folder of its own")
		}
	}
	return job.InputVersion(ctx)
}

// isSameFile reports whether two paths both exist and lead to the same file or folder.
func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// withJournal opens the job's journal, and calls run with the options that let the engine resume from it.
func withJournal(job count.Job, version string, run func(*journal.Journal, ...engine.Option) error) error {
	j, err := journal.Open(job.State)
	if err != nil {
		return withAdvice(err, job)
	}
	err = run(j, engine.WithHistory(j, version), engine.WithTempDir(job.State))
	closeErr := j.Close()
	if err == nil && closeErr != nil {
		fmt.Fprintln(os.Stderr, "wordcount: the work is done, but:", closeErr)
	}
	return withAdvice(err, job)
}

// checkFirstOutput fails if the journal is new and the output folder already exists. Checking before the journal
// records the folder's name lets the user choose another --out and keep the same --state.
func checkFirstOutput(j *journal.Journal, out string) error {
	past, err := j.Past()
	if err != nil || len(past) > 0 {
		return err
	}
	if _, err := os.Lstat(out); err == nil {
		return fmt.Errorf("will not replace %s: %w", out, fs.ErrExist)
	}
	return nil
}

// abandon gives up the journal's unfinished run. It does not read the inputs, which may have changed or gone.
func abandon(ctx context.Context, job count.Job, g *engine.DAG) error {
	if _, err := os.Stat(job.State); err != nil {
		return err
	}
	err := withJournal(job, "", func(_ *journal.Journal, options ...engine.Option) error { return g.Abandon(ctx, options...) })
	if err == nil {
		fmt.Fprintf(os.Stderr, "no unfinished work is left; to start afresh, remove %s\n", job.State)
	}
	return err
}

// withAdvice adds to an error what the user can do next.
func withAdvice(err error, job count.Job) error {
	startAgain := fmt.Sprintf("to start afresh, remove %s or name another --state", job.State)
	ended, hasRun := errors.AsType[*engine.DAGError](err)
	switch {
	case hasRun && ended.Resumable:
		return fmt.Errorf("%w\nfinished work is kept: the same command goes on, and with --abandon it gives up", err)
	case errors.Is(err, engine.ErrOtherHistory):
		return fmt.Errorf("%w\nthe earlier command with --abandon removes any work that it has left unfinished\n%s", err, startAgain)
	case errors.Is(err, journal.ErrDamaged), errors.Is(err, engine.ErrEndedEarlier), errors.Is(err, errFinishedEarlier):
		return fmt.Errorf("%w\n%s", err, startAgain)
	}
	return err
}

// isWithin reports whether path is dir, or is inside it.
func isWithin(path, dir string) bool {
	path, pathErr := filepath.Abs(path)
	dir, dirErr := filepath.Abs(dir)
	relative, err := filepath.Rel(dir, path)
	return errors.Join(pathErr, dirErr, err) == nil && filepath.IsLocal(relative)
}
