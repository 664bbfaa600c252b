package commit

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A job's context is built lazily, so each order of events is compared with context.WithCancel.
func TestJobContextBehavesAsWithCancel(t *testing.T) {
	type key struct{}
	errParent := errors.New("the parent's cause")
	actions := []string{"cancel", "end parent", "done", "err", "derive"}
	var orders [][]string
	for _, first := range actions {
		for _, second := range actions {
			for _, third := range actions {
				orders = append(orders, []string{first, second, third})
			}
		}
	}
	for _, order := range orders {
		parent, endParent := context.WithCancelCause(context.WithValue(t.Context(), key{}, 7))
		want, cancelWant := context.WithCancel(parent)
		got := &jobContext{parent: parent}
		wants := []context.Context{want}
		gots := []context.Context{got}
		for _, action := range order {
			switch action {
			case "cancel":
				cancelWant()
				got.cancel()
			case "end parent":
				endParent(errParent)
			case "done":
				assert.Equal(t, isClosed(want.Done()), isClosed(got.Done()), order)
			case "err":
				assert.Equal(t, want.Err(), got.Err(), order)
			case "derive":
				wantChild, stopWant := context.WithCancel(want)
				t.Cleanup(stopWant)
				gotChild, stopGot := context.WithCancel(got)
				t.Cleanup(stopGot)
				wants = append(wants, wantChild)
				gots = append(gots, gotChild)
			}
		}
		for i := range wants {
			assert.Equal(t, 7, gots[i].Value(key{}), order)
			assert.Equal(t, context.Cause(wants[i]), context.Cause(gots[i]), order)
			assert.Equal(t, wants[i].Err(), gots[i].Err(), order)
			assert.Equal(t, isClosed(wants[i].Done()), isClosed(gots[i].Done()), order)
		}
		cancelWant()
		endParent(nil)
	}
}
