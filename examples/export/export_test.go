package main

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

func TestExportPublishesOnceAndReplacesNothing(t *testing.T) {
	target := filepath.Join(t.TempDir(), "out")
	require.NoError(t, run(t.Context(), target))
	assert.FileExists(t, filepath.Join(target, "squares.tsv"))
	assert.ErrorIs(t, run(t.Context(), target), fs.ErrExist)
}

func TestWriteThatHangsIsGivenUpAfterAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, disk := dispatch.New(), &disk{}
		e := newExporter(d, commit.NewPool(1), disk, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		require.NoError(t, e.ref.Post(t.Context(), ExportEventStart()))
		require.NoError(t, d.Close(t.Context()))
		assert.ErrorIs(t, e.err, errCancelled)
		assert.False(t, disk.staged)
	})
}

// disk stands in for a commit.Directory.
type disk struct{ staged, written, published bool }

func (d *disk) Setup(context.Context) error  { d.staged = true; return nil }
func (d *disk) write(context.Context) error  { d.written = d.staged; return nil }
func (d *disk) Commit(context.Context) error { d.published = true; return nil }
func (d *disk) Abort(context.Context) error  { d.staged = false; return nil }

func TestExportInAnyOrder(t *testing.T) {
	report := sim.Run(t, func(w *sim.World) {
		disk := &disk{}
		e := newExporter(w.Dispatcher(), w.Pool(2), disk, disk.write)
		w.Sender("main", sim.Post(e.ref, ExportEventStart()))
		if w.Choose(2) == 1 {
			w.Sender("Ctrl-C", sim.Post(e.ref, ExportEventCancel()))
		}
		w.Invariant("only whole exports are published", func() error {
			if disk.published && !disk.written {
				return errors.New("nothing was written")
			}
			return nil
		})
		w.AtRest("the state tells the truth", func() error {
			if disk.published != (e.machine.State() == ExportStatePublished) {
				return errors.New("it does not match the disk")
			}
			if disk.staged && !disk.published && !errors.Is(e.err, sim.ErrInjected) {
				return errors.New("the staging folder is left")
			}
			return nil
		})
	})
	assert.Empty(t, report.Untaken)
}
