package main

import (
	"context"
	"errors"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

var errCancelled = errors.New("the export was cancelled")

// exporter holds the hooks of one export. They start jobs and never wait for them.
type exporter struct {
	machine  *ExportMachine
	ref      *dispatch.Ref[ExportEvent]
	executor commit.Executor
	output   *commit.Output[ExportEvent]
	write    func(context.Context) error

	writing *commit.Job
	// err is why the export was abandoned.
	err error
}

// newExporter is the same wiring for the program and for the simulator.
func newExporter(d *dispatch.Dispatcher, executor commit.Executor, committer commit.Committer, write func(context.Context) error) *exporter {
	e := &exporter{executor: executor, write: write}
	e.machine = NewExportMachine(e)
	e.ref = dispatch.AttachAs(d, "export", e.machine)
	e.output = commit.NewOutput(executor, e.ref, committer)
	return e
}

func (e *exporter) SetUp(ctx context.Context) error { return e.output.Setup(ctx, ExportEventSetUp) }

func (e *exporter) Write(ctx context.Context, err error) (ExportWriteOutcome, error) {
	if err != nil {
		return ExportWriteFailed, e.fail(ctx, err)
	}
	e.writing, err = commit.Submit(ctx, e.executor, e.ref,
		func(ctx context.Context) (struct{}, error) { return struct{}{}, e.write(ctx) },
		func(_ struct{}, err error) ExportEvent { return ExportEventWritten(err) })
	return ExportWriteWriting, err
}

func (e *exporter) Commit(ctx context.Context, err error) (ExportCommitOutcome, error) {
	if err != nil {
		return ExportCommitFailed, e.fail(ctx, err)
	}
	return ExportCommitCommitting, e.output.Commit(ctx, ExportEventCommitted)
}

func (e *exporter) Finish(ctx context.Context, err error) (ExportFinishOutcome, error) {
	if err != nil {
		return ExportFinishFailed, e.fail(ctx, err)
	}
	return ExportFinishPublished, nil
}

func (e *exporter) CancelJob(context.Context) error {
	e.writing.Cancel()
	return nil
}

func (e *exporter) Abort(ctx context.Context) error { return e.fail(ctx, errCancelled) }

func (e *exporter) NoteAbort(_ context.Context, err error) error {
	e.err = errors.Join(e.err, err)
	return nil
}

func (e *exporter) fail(ctx context.Context, why error) error {
	e.err = why
	return e.output.Abort(ctx, ExportEventAborted)
}
