package engine

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// admit checks a result, which may come from a worker with another idea of the DAG, and notes its files.
func (a *attemptRun) admit(result Result) error {
	v := a.task.vertex
	if fault := result.Fault; fault != nil && fault.Lost != nil && !v.hasRead(*fault.Lost) {
		return fmt.Errorf("it reports as lost the data of %v, which it cannot have read", *fault.Lost)
	}
	files, err := v.admit(a.id, result.Messages)
	if result.Messages != nil {
		a.product = &product{files: files}
	}
	return err
}

// admit checks an attempt's messages, and lists its intermediate files. It reads only what never changes, so a job can call it.
func (v *vertexRun) admit(id model.AttemptID, messages []model.Message) (files []dataFile, err error) {
	for _, m := range messages {
		to := v.run.byName[m.To]
		switch {
		case m.Kind == model.ForManager && to != nil:
		case m.Kind == model.Wrote && filepath.IsLocal(string(m.Payload)) &&
			slices.ContainsFunc(v.outputs, func(o *outputRun) bool { return o.name == m.To }):
		case m.Kind == model.Data && to != nil && to.bySource[v.id] != nil:
			if m.FileSize > 0 {
				files = append(files, dataFile{dataPath(v.run.workDir.path, id, to.id), m.FileSize})
			}
		default:
			return nil, fmt.Errorf("its result has a message for %q that does not fit the DAG", m.To)
		}
	}
	return files, nil
}

// hasRead reports whether an attempt is one of a source that has got as far as making data.
func (v *vertexRun) hasRead(id model.AttemptID) bool {
	e := v.bySource[id.Task.Vertex]
	if e == nil || id.Task.Index < 0 || int(id.Task.Index) >= len(e.from.tasks) {
		return false
	}
	t := e.from.tasks[id.Task.Index]
	return t != nil && id.Number >= 0 && int(id.Number) < len(t.attempts) && t.attempts[id.Number].heard
}
