package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/internal/disk"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Create makes a file of a folder output, in a folder that belongs to this attempt alone.
func (t *Task) Create(output, name string) (*OutputFile, error) {
	place := t.Place(output)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.checkAliveLocked(); err != nil {
		return nil, err
	}
	switch {
	case !filepath.IsAbs(place) || filepath.Ext(place) != commit.ScratchSuffix:
		return nil, t.failLocked(protocol.Fatal(fmt.Errorf("output %q is not a Directory", output)))
	case !filepath.IsLocal(name):
		return nil, t.failLocked(protocol.Fatal(fmt.Errorf("the name %q is not inside output %q", name, output)))
	}
	path := filepath.Join(place, protocol.AttemptName(t.spec.Attempt), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, t.failLocked(err)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, t.failLocked(err)
	}
	created := &OutputFile{task: t, file: file, output: output, name: name}
	t.files = append(t.files, created)
	return created, nil
}

// OutputFile is a file that a task has made with Create. Its methods are those of an os.File, but
// each write is a heartbeat, and a change that fails also fails the attempt, even if the task drops the error.
type OutputFile struct {
	task         *Task
	file         *os.File
	output, name string
}

// Name returns the path at which the file is staged, for a library or program that must open it itself.
func (f *OutputFile) Name() string { return f.file.Name() }

// Write implements io.Writer.
func (f *OutputFile) Write(b []byte) (int, error) {
	return f.write(func() (int, error) { return f.file.Write(b) })
}

// WriteString implements io.StringWriter.
func (f *OutputFile) WriteString(s string) (int, error) {
	return f.write(func() (int, error) { return f.file.WriteString(s) })
}

// WriteAt implements io.WriterAt.
func (f *OutputFile) WriteAt(b []byte, offset int64) (int, error) {
	return f.write(func() (int, error) { return f.file.WriteAt(b, offset) })
}

func (f *OutputFile) write(write func() (int, error)) (int, error) {
	if err := f.task.attempt.Err(); err != nil {
		return 0, f.task.fail(err)
	}
	f.task.link.Heartbeat(0)
	n, err := write()
	return n, f.task.fail(err)
}

// Read implements io.Reader.
func (f *OutputFile) Read(b []byte) (int, error) { return f.file.Read(b) }

// ReadAt implements io.ReaderAt.
func (f *OutputFile) ReadAt(b []byte, offset int64) (int, error) { return f.file.ReadAt(b, offset) }

// Stat describes the file.
func (f *OutputFile) Stat() (fs.FileInfo, error) { return f.file.Stat() }

// Seek implements io.Seeker.
func (f *OutputFile) Seek(offset int64, whence int) (int64, error) {
	position, err := f.file.Seek(offset, whence)
	return position, f.task.fail(err)
}

// Truncate sets the file's size.
func (f *OutputFile) Truncate(size int64) error { return f.task.fail(f.file.Truncate(size)) }

// Chmod sets the file's mode.
func (f *OutputFile) Chmod(mode fs.FileMode) error { return f.task.fail(f.file.Chmod(mode)) }

// Sync flushes the file to the disk. The engine does that itself before it relies on the file.
func (f *OutputFile) Sync() error { return f.task.fail(f.file.Sync()) }

// Close implements io.Closer. A second call does nothing. As with an os.File, it is safe on the nil that a failed Create returns.
func (f *OutputFile) Close() error {
	if f == nil {
		return os.ErrInvalid
	}
	return f.task.fail(f.close())
}

func (f *OutputFile) close() error {
	if err := f.file.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

// finish returns the message that tells of the file. If history is to keep that, the file is flushed and gets a digest.
func (f *OutputFile) finish(durable bool) (model.Message, error) {
	m := model.Message{Kind: model.Wrote, To: f.output, Payload: []byte(f.name)}
	if err := f.close(); err != nil {
		return m, err
	}
	info, err := os.Stat(f.Name())
	if err != nil {
		return m, err
	}
	m.FileSize = info.Size()
	if !durable {
		return m, nil
	}
	// The file is read back, since it may have been written out of order or through its name.
	m.Digest, err = disk.Digest(f.task.attempt, f.Name(), func() { f.task.link.Heartbeat(0) })
	if err != nil {
		return m, err
	}
	return m, commit.Flush(f.Name())
}
