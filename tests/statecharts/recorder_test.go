package statecharts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var errBoom = errors.New("boom")

// recorder is what the hooks of both machines share. It notes each call, and lets a test steer it.
type recorder struct {
	t *testing.T
	// log has a line for each call: the name, and then any details.
	log []string
	// during has what a hook, or "observer", does besides.
	during map[string]func() error
	// holds has the answers of the guards.
	holds map[string]bool
	// running has the length of each time-out that runs.
	running map[string]time.Duration
}

func newRecorder(t *testing.T) *recorder {
	return &recorder{t: t, during: map[string]func() error{}, holds: map[string]bool{}, running: map[string]time.Duration{}}
}

func (r *recorder) note(name string, details ...any) error {
	r.log = append(r.log, strings.TrimSpace(name+" "+fmt.Sprintln(details...)))
	if extra, ok := r.during[name]; ok {
		return extra()
	}
	return nil
}

// tell is note for a hook that cannot fail.
func (r *recorder) tell(name string, details ...any) { _ = r.note(name, details...) }

func (r *recorder) ask(guard string, details ...any) (bool, error) {
	err := r.note(guard, details...)
	return r.holds[guard], err
}

// once makes a hook do something the next time that it runs.
func (r *recorder) once(hook string, do func() error) {
	r.during[hook] = func() error {
		delete(r.during, hook)
		return do()
	}
}

func fail() error    { return errBoom }
func explode() error { panic("bang") }

// only returns the lines of the log that begin with one of the names.
func (r *recorder) only(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(r.log), func(line string) bool { return !slices.Contains(names, nameIn(line)) })
}

// calls returns the log without its details.
func (r *recorder) calls() []string {
	var names []string
	for _, line := range r.log {
		names = append(names, nameIn(line))
	}
	return names
}

func nameIn(line string) string {
	name, _, _ := strings.Cut(line, " ")
	return name
}

// clock runs a machine's time-outs. None of them ever fires.
type clock[E any] struct{ *recorder }

func (c clock[E]) Start(name string, after time.Duration, _ E) {
	require.NotContains(c.t, c.running, name, "started twice")
	c.running[name] = after
	c.tell("startTimer", name)
}

func (c clock[E]) Stop(name string) {
	delete(c.running, name)
	c.tell("stopTimer", name)
}
