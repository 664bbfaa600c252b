package enginetest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/attemptrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/taskrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/vertexrun"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Vertex returns a vertex of the run by its name.
func (r *Rig) Vertex(name string) *vertexrun.Vertex {
	vertices := r.DAG.Vertices()
	return vertices[slices.IndexFunc(vertices, func(v *vertexrun.Vertex) bool { return v.Plan().Name == name })]
}

// Task returns the first task of a vertex.
func (r *Rig) Task(vertex string) *taskrun.Task { return r.Vertex(vertex).Tasks().Task(0) }

// Attempts lists the attempts of a task.
func Attempts(t *taskrun.Task) []*attemptrun.Attempt { return slices.Collect(t.Attempts()) }

// Count returns how many events of a name have been handled.
func (r *Rig) Count(event string) int {
	return len(slices.DeleteFunc(slices.Clone(r.Handled), func(name string) bool { return name != event }))
}

// Calls returns the commits and aborts of each Sink.
func (r *Rig) Calls() map[string][2]int {
	calls := map[string][2]int{}
	for name, s := range r.Sinks {
		calls[name] = [2]int{s.Commits, s.Aborts}
	}
	return calls
}

// Recorded names what the history has entries of a kind for.
func (r *Rig) Recorded(kind engine.EntryKind) (names []string) {
	for _, e := range r.History.Entries {
		if e.Kind == kind {
			names = append(names, e.Name)
		}
	}
	return names
}

// States spells the states of some vertices, each with its cause if it has one.
func (r *Rig) States(names ...string) (states []string) {
	for _, name := range names {
		v := r.Vertex(name)
		states = append(states, spell(v.State(), v.Why().Cause))
	}
	return states
}

// DAGState does the same for the DAG.
func (r *Rig) DAGState() string { return spell(r.DAG.State(), CauseOf(r.DAG)) }

// CauseOf returns why a DAG is ending early, or has.
func CauseOf(d *dagrun.DAG) model.Cause {
	if ended, isEarly := errors.AsType[*engine.DAGError](d.Result()); isEarly {
		return ended.Cause
	}
	return model.NoCause
}

func spell(state fmt.Stringer, cause model.Cause) string {
	if cause == model.NoCause {
		return state.String()
	}
	return fmt.Sprintf("%v: %v", state, cause)
}

// FirstIsCancelled reports whether the first of some pending commits has been cancelled.
func FirstIsCancelled(commits *output.Commits) bool {
	for _, ctx := range commits.Pending() {
		return ctx.Err() != nil
	}
	return false
}

// Tree maps each file below a folder to its text, and each empty folder to "".
func Tree(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		inside, _ := os.ReadDir(filepath.Join(dir, path))
		if path != "." && len(inside) == 0 {
			text, _ := os.ReadFile(filepath.Join(dir, path))
			files[path] = string(text)
		}
		return err
	}))
	return files
}
