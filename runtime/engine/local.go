package engine

import (
	"context"
	"errors"
	"fmt"
)

// Local returns the launcher that calls a DAG's functions in this process. A
// worker elsewhere builds the same DAG, and passes each Spec that it gets to this.
func Local(g *DAG) Launcher {
	l := local{g.name, map[string]TaskFunc{}}
	for _, v := range g.vertices {
		l.code[v.name] = v.code
	}
	return l
}

type local struct {
	dag  string
	code map[string]TaskFunc
}

func (l local) Launch(ctx context.Context, spec Spec, link Link) (result Result, err error) {
	code := l.code[spec.Vertex]
	if spec.DAG != l.dag {
		return result, fmt.Errorf("this worker has the DAG %q, not %q", l.dag, spec.DAG)
	} else if code == nil {
		return result, fmt.Errorf("this worker's DAG has no vertex %q", spec.Vertex)
	}
	t, succeeded := &Task{spec: spec, link: link, vertices: l.code, attempt: ctx}, false
	// The function may end its goroutine.
	defer func() {
		if !succeeded {
			t.discard()
		}
	}()
	if result.Messages, err = t.finish(guarded(func() error { return code(ctx, t) })); err != nil {
		return Result{Fault: faultOf(err)}, nil
	}
	succeeded = true
	return result, nil
}

// faultOf keeps the marks of a Fault that err wraps. It looks no further than an inner DAG's error, whose marks are that DAG's.
func faultOf(err error) *Fault {
	var fault Fault
	marked, isMarked := errors.AsType[*Fault](err)
	if inner, ok := errors.AsType[*DAGError](err); isMarked && (!ok || !errors.Is(inner, marked)) {
		fault = *marked
	}
	fault.Text, fault.cause = err.Error(), err
	return &fault
}
