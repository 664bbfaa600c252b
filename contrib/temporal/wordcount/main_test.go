//go:build unix

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/contrib/temporal/internal/devserver"
	"github.com/fsmgen/fsmgen/examples/wordcount/count"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"wordcount": main}) }

// process is the command, with what it says kept in a file.
type process struct {
	*exec.Cmd
	log string
}

func start(t *testing.T, dir string, args ...string) process {
	log, err := os.CreateTemp(t.TempDir(), "log")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	p := process{exec.CommandContext(ctx, "wordcount", args...), log.Name()}
	p.Dir, p.Stderr, p.Env = dir, log, append(os.Environ(), "TEMPORAL_API_KEY=")
	require.NoError(t, p.Start())
	t.Cleanup(func() {
		cancel()
		_, _ = p.Wait(), log.Close()
	})
	return p
}

func (p process) said() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// site is a shared folder and two workers, which hold up the first attempt of one task.
type site struct {
	*testing.T
	dir, text, want string
	server          []string
	workers         []process
}

const heldUp = "sum task 0 attempt 0: "

func (s site) count(args ...string) process {
	return start(s.T, s.dir, append(append([]string{"count", "--out", "out", "--state", "state", "--patience", "5s", s.text}, s.server...), args...)...)
}

// workerThatSays waits for one.
func (s site) workerThatSays(text string) (found process) {
	require.Eventually(s, func() bool {
		for _, found = range s.workers {
			if strings.Contains(found.said(), text) {
				return true
			}
		}
		return false
	}, time.Minute, 20*time.Millisecond, text)
	return found
}

func (s site) finishes(engine process) {
	require.NoError(s, engine.Wait(), engine.said())
	got, err := os.ReadFile(filepath.Join(s.dir, "out", "part-00000"))
	require.NoError(s, err)
	assert.True(s, string(got) == s.want, "the counts differ from the local run's")
	s.leaves("out", "state")
}

func (s site) leaves(want ...string) {
	var names []string
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	assert.Equal(s, want, names)
	data, _ := filepath.Glob(filepath.Join(s.dir, "state", "fsmgen-*"))
	assert.Empty(s, data)
}

func countLocally(t *testing.T) (input, counts string) {
	random, input, out := rand.New(rand.NewPCG(1, 2)), t.TempDir(), filepath.Join(t.TempDir(), "out")
	for file := range 3 {
		var text []byte
		for range 200_000 {
			text = fmt.Appendf(text, "%x ", random.IntN(500_000))
		}
		require.NoError(t, os.WriteFile(filepath.Join(input, fmt.Sprint(file)), text, 0o666))
	}
	require.NoError(t, count.Job{Inputs: []string{input}, Out: out}.DAG(func(f engine.TaskFunc) engine.TaskFunc { return f }).Run(t.Context()))
	want, err := os.ReadFile(filepath.Join(out, "part-00000"))
	require.NoError(t, err)
	require.NotEmpty(t, want)
	return input, string(want)
}

func TestOutputEqualsTheLocalRuns(t *testing.T) {
	address := devserver.Start(t).FrontendHostPort()
	text, want := countLocally(t)
	for name, test := range map[string]func(site){
		"worker killed": func(s site) {
			engine := s.count()
			require.NoError(s, s.workerThatSays(heldUp+"started").Process.Kill())
			s.finishes(engine)
			assert.Contains(s, engine.said(), "attempts: failed")
		},
		"engine killed": func(s site) {
			engine := s.count()
			s.workerThatSays(heldUp + "started")
			time.Sleep(time.Second) // The journal hears of the attempt, so its replacement is not held up too.
			require.NoError(s, engine.Process.Kill())
			engine = s.count()
			s.finishes(engine)
			assert.Contains(s, engine.said(), "from the journal")
			s.workerThatSays(heldUp + "context canceled")
		},
		"straggler": func(s site) {
			s.finishes(s.count("--speculate"))
			assert.Contains(s, s.workerThatSays(heldUp+"started").said(), heldUp+"context canceled")
		},
		"DAG stopped and abandoned": func(s site) {
			engine := s.count()
			worker := s.workerThatSays(heldUp + "started")
			require.NoError(s, engine.Process.Signal(os.Interrupt))
			assert.EqualError(s, engine.Wait(), "exit status 130")
			assert.Contains(s, worker.said(), heldUp+"context canceled")
			assert.Contains(s, engine.said(), "finished work is kept")
			require.NoError(s, s.count("--abandon").Wait())
			s.leaves("state")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := site{T: t, dir: t.TempDir(), text: text, want: want, server: []string{"--address", address, "--queue", name}}
			for range 2 {
				s.workers = append(s.workers, start(t, t.TempDir(), append([]string{"worker", "--straggle", "sum=1h"}, s.server...)...))
			}
			test(s)
		})
	}
	t.Run("no worker", func(t *testing.T) {
		t.Parallel()
		s := site{T: t, dir: t.TempDir(), text: text, server: []string{"--address", address}}
		engine := s.count()
		assert.EqualError(t, engine.Wait(), "exit status 1")
		assert.Equal(t, "wordcount: temporal: no worker polls the task queue \"wordcount\"; start one with `wordcount worker`\n", engine.said())
		s.leaves()
	})
}
