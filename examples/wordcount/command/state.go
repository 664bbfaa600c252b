package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsmgen/fsmgen/examples/wordcount/count"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/journal"
)

var errFinishedEarlier = errors.New("an earlier run has finished")

func inputVersion(ctx context.Context, job count.Job) (string, error) {
	if state, err := os.Stat(job.State); err == nil && slices.ContainsFunc(job.Inputs, func(input string) bool {
		info, _ := os.Stat(input) // The listing reports an error.
		return os.SameFile(state, info)
	}) {
		return "", errors.New("--state cannot be an input; give it a folder of its own")
	}
	return job.InputVersion(ctx)
}

// withJournal calls run with the options that let it go on from earlier runs.
func withJournal(job count.Job, version string, run func(*journal.Journal, ...engine.Option) error) error {
	j, err := journal.Open(job.State)
	if err != nil {
		return advise(err, job)
	}
	err = run(j, engine.WithHistory(j, version), engine.WithTempDir(job.State))
	if closeErr := j.Close(); err == nil && closeErr != nil {
		fmt.Fprintln(os.Stderr, "wordcount: the work is done, but:", closeErr)
	}
	return advise(err, job)
}

// checkFirstOutput refuses an output that exists before a new journal is tied to it, so that the user can still name another.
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

// abandon does not look at the inputs, which may have changed or gone.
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

// advise adds what the user can do next.
func advise(err error, job count.Job) error {
	afresh := fmt.Sprintf("to start afresh, remove %s or name another --state", job.State)
	ended, hasRun := errors.AsType[*engine.DAGError](err)
	switch {
	case hasRun && ended.Resumable:
		return fmt.Errorf("%w\nfinished work is kept: the same command goes on, and with --abandon it gives up", err)
	case errors.Is(err, engine.ErrOtherHistory):
		return fmt.Errorf("%w\nthe earlier command with --abandon removes any work that it has left unfinished\n%s", err, afresh)
	case errors.Is(err, journal.ErrDamaged), errors.Is(err, engine.ErrEndedEarlier), errors.Is(err, errFinishedEarlier):
		return fmt.Errorf("%w\n%s", err, afresh)
	}
	return err
}

func isWithin(path, dir string) bool {
	path, pathErr := filepath.Abs(path)
	dir, dirErr := filepath.Abs(dir)
	relative, err := filepath.Rel(dir, path)
	return errors.Join(pathErr, dirErr, err) == nil && filepath.IsLocal(relative)
}
