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

// withState calls run with the options that let it go on after a crash.
func withState(ctx context.Context, job count.Job, run func(...engine.Option) error) error {
	if state, err := os.Stat(job.State); err == nil && slices.ContainsFunc(job.Inputs, func(input string) bool {
		info, _ := os.Stat(input) // The listing reports an error.
		return os.SameFile(state, info)
	}) {
		return errors.New("--state cannot be an input; give it a folder of its own")
	}
	version, err := job.InputVersion(ctx)
	if err != nil {
		return err
	}
	j, err := journal.Open(job.State)
	if err != nil {
		return advise(err, job)
	}
	past, err := j.Past()
	if _, statErr := os.Lstat(job.Out); err == nil && len(past) == 0 && statErr == nil {
		// The run would find this too, but its journal would then say for good that it had failed.
		err = fmt.Errorf("will not replace %s: %w", job.Out, fs.ErrExist)
	}
	if err == nil {
		err = run(engine.WithHistory(j, version), engine.WithTempDir(job.State))
	}
	if closeErr := j.Close(); err == nil && closeErr != nil {
		fmt.Fprintln(os.Stderr, "wordcount: the output is whole, but:", closeErr)
	}
	return advise(err, job)
}

func advise(err error, job count.Job) error {
	for _, deadEnd := range []error{journal.ErrDamaged, engine.ErrOtherHistory, engine.ErrEndedEarlier, errFinishedEarlier} {
		if errors.Is(err, deadEnd) {
			return fmt.Errorf("%w\nto start afresh, remove %s or name another --state", err, job.State)
		}
	}
	return err
}

func isWithin(path, dir string) bool {
	path, pathErr := filepath.Abs(path)
	dir, dirErr := filepath.Abs(dir)
	relative, err := filepath.Rel(dir, path)
	return errors.Join(pathErr, dirErr, err) == nil && filepath.IsLocal(relative)
}
