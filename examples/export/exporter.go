package main

import (
	"context"
	"errors"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

var errCancelled = errors.New("the export was cancelled")

// exporter implements the hooks of one export. A hook starts a job and returns at once, and the job's result comes
// back as an event.
type exporter struct {
	machine  *ExportMachine
	ref      *dispatch.Ref[ExportEvent]
	executor commit.Executor
	output   *commit.Output[ExportEvent]
	write    func(context.Context) error

	// writing is the job that runs write. It is nil until that job starts.
	writing *commit.Job
	// err is why the export was abandoned.
	err error
}

// newExporter attaches a new export to a dispatcher. The program and the simulator both use it.
func newExporter(d *dispatch.Dispatcher, executor commit.Executor, committer commit.Committer, write func(context.Context) error) *exporter {
	e := &exporter{executor: executor, write: write}
	e.machine = NewExportMachine(e)
	e.ref = dispatch.AttachAs(d, "export", e.machine)
	e.output = commit.NewOutput(executor, e.ref, committer)
	return e
}

// SetUp starts to create the staging folder, which readers cannot see.
func (e *exporter) SetUp(ctx context.Context) error { return e.output.Setup(ctx, ExportEventSetUp) }

// Write starts the job that writes the files, unless the set-up has failed.
func (e *exporter) Write(ctx context.Context, setUpErr error) (ExportWriteOutcome, error) {
	if setUpErr != nil {
		return ExportWriteFailed, e.fail(ctx, setUpErr)
	}
	work := func(ctx context.Context) (struct{}, error) { return struct{}{}, e.write(ctx) }
	toEvent := func(_ struct{}, err error) ExportEvent { return ExportEventWritten(err) }
	job, err := commit.Submit(ctx, e.executor, e.ref, work, toEvent)
	e.writing = job
	return ExportWriteWriting, err
}

// Commit starts to publish the folder, unless the writing has failed.
func (e *exporter) Commit(ctx context.Context, writeErr error) (ExportCommitOutcome, error) {
	if writeErr != nil {
		return ExportCommitFailed, e.fail(ctx, writeErr)
	}
	return ExportCommitCommitting, e.output.Commit(ctx, ExportEventCommitted)
}

// Finish chooses the next state from the result of the commit.
func (e *exporter) Finish(ctx context.Context, commitErr error) (ExportFinishOutcome, error) {
	if commitErr != nil {
		return ExportFinishFailed, e.fail(ctx, commitErr)
	}
	return ExportFinishPublished, nil
}

// CancelJob asks the writing job to stop, if there is one. Its result still arrives as an event.
func (e *exporter) CancelJob(context.Context) error {
	e.writing.Cancel()
	return nil
}

// Abort starts to clean up after a cancellation.
func (e *exporter) Abort(ctx context.Context) error { return e.fail(ctx, errCancelled) }

// NoteAbort records any error from the clean-up.
func (e *exporter) NoteAbort(_ context.Context, err error) error {
	e.err = errors.Join(e.err, err)
	return nil
}

// fail records why the export is abandoned, and starts to remove the staging folder.
func (e *exporter) fail(ctx context.Context, why error) error {
	e.err = why
	return e.output.Abort(ctx, ExportEventAborted)
}
