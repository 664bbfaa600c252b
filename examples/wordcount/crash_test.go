package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var kills = flag.Int("kills", 8, "how many times to kill word count at a random moment")

// job is a folder with enough text for files to pass between several tasks of each vertex.
type job struct {
	t         *testing.T
	dir, text string
}

func newJob(t *testing.T, words int) job {
	random, text := rand.New(rand.NewPCG(1, 2)), []byte(nil)
	for range words {
		text = fmt.Appendf(text, "%x ", random.IntN(words))
	}
	j := job{t, t.TempDir(), filepath.Join(t.TempDir(), "text")}
	require.NoError(t, os.WriteFile(j.text, text, 0o666))
	return j
}

func (j job) command(prefix ...string) *exec.Cmd {
	words := slices.Concat(prefix, []string{"wordcount", "--state", "state", "--out", "out", j.text})
	command := exec.Command(words[0], words[1:]...)
	// The race detector would otherwise add a second to each run.
	command.Dir, command.Env = j.dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return command
}

func (j job) output() string {
	counts, _ := os.ReadFile(filepath.Join(j.dir, "out", "part-00000"))
	return string(counts)
}

// finish runs to the end, checks that nothing else is left, and clears the folder for the next time.
func (j job) finish() (counts, said string) {
	text, err := j.command().CombinedOutput()
	require.NoError(j.t, err, "%s", text)
	counts = j.output()
	top, _ := filepath.Glob(filepath.Join(j.dir, "*"))
	inner, _ := filepath.Glob(filepath.Join(j.dir, "*", "*"))
	assert.Len(j.t, top, 2)
	for _, path := range inner {
		assert.Regexp(j.t, `/(out/part-00000|state/journal-\d+\.db)$`, filepath.ToSlash(path))
	}
	for _, path := range top {
		require.NoError(j.t, os.RemoveAll(path))
	}
	return counts, string(text)
}

func TestSameCommandFinishesAfterKills(t *testing.T) {
	j, random := newJob(t, 600_000), rand.New(rand.NewPCG(3, 4))
	began := time.Now()
	want, _ := j.finish()
	took, resumed := time.Since(began), map[string]int{}
	for killed := 0; killed < *kills; {
		// Some runs are killed again as they recover.
		for range 1 + random.IntN(2) {
			command := j.command()
			require.NoError(t, command.Start())
			timer := time.AfterFunc(time.Duration(random.Int64N(int64(took))), func() { _ = command.Process.Kill() })
			err := command.Wait()
			if !command.ProcessState.Exited() {
				killed++
			} else {
				require.NoError(t, err)
			}
			timer.Stop()
			if _, err := os.Stat(filepath.Join(j.dir, "out")); err == nil {
				require.True(t, j.output() == want, "an output that appears is whole")
			}
		}
		got, said := j.finish()
		require.True(t, got == want, "the output differs; the run said: %s", said)
		resumed[fmt.Sprint("nothing to do: ", strings.Contains(said, "nothing to do"), ", tasks from the journal: ", strings.Contains(said, "journal"))]++
	}
	t.Log(resumed)
}

func TestOutputInsideAnInputIsNoChangeOfInput(t *testing.T) {
	j := newJob(t, 10)
	j.dir = filepath.Dir(j.text)
	j.text = j.dir
	for range 2 {
		said, err := j.command().CombinedOutput()
		require.NoError(t, err, "%s", said)
	}
	assert.NotEmpty(t, j.output())
}

func TestStateInUseIsRefusedAndTheRunGoesOnAfterADeploy(t *testing.T) {
	j := newJob(t, 10)
	first := j.command()
	first.Args = append(first.Args, "--workers", "1", "--straggle", "sum=1h")
	require.NoError(t, first.Start())
	assert.Eventually(t, func() bool {
		staged, _ := filepath.Glob(filepath.Join(j.dir, ".out.*"))
		return staged != nil
	}, time.Minute, time.Millisecond)
	said, _ := j.command().CombinedOutput()
	assert.Equal(t, "wordcount: journal in state: it is in use by another run\n", string(said))
	require.NoError(t, first.Process.Signal(syscall.SIGTERM))
	require.Error(t, first.Wait())
	assert.Equal(t, 130, first.ProcessState.ExitCode())
	counts, _ := j.finish()
	assert.NotEmpty(t, counts)
}

// A limit on the size of files stands in for a full disk. Only the journal's is large enough to reach it.
func TestJournalThatCannotGrowFailsTheRunAndPublishesNothing(t *testing.T) {
	j := newJob(t, 10)
	// These names make the journal outgrow bbolt's first 32 KiB.
	j.text = t.TempDir()
	for i := range 300 {
		require.NoError(t, os.WriteFile(filepath.Join(j.text, fmt.Sprintf("%0200d", i)), nil, 0o666))
	}
	require.NoError(t, os.WriteFile(filepath.Join(j.text, "words"), []byte("a"), 0o666))
	said, err := j.command("bash", "-c", `ulimit -f 40 && exec "$@"`, "bash").CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, `history: journal in state: .*file too large`, string(said))
	assert.NoDirExists(t, filepath.Join(j.dir, "out"))
	got, _ := j.finish()
	assert.Equal(t, "a\t1\n", got)
}

func TestNextRunRemovesWhatAKilledOneLeftButNotWhatALiveOneUses(t *testing.T) {
	j, temp := newJob(t, 10_000), t.TempDir()
	command := func(out string, more ...string) *exec.Cmd {
		c := j.command()
		c.Args = append([]string{"wordcount", "--out", out, "--workers", "1", j.text}, more...)
		c.Env = append(c.Env, "TMPDIR="+temp)
		return c
	}
	intermediate := func() []string {
		files, _ := filepath.Glob(filepath.Join(temp, "*", "*"))
		return files
	}
	first := command("out", "--straggle", "sum=1h")
	require.NoError(t, first.Start())
	require.Eventually(t, func() bool { return intermediate() != nil }, time.Minute, time.Millisecond)
	require.NoError(t, command("other").Run())
	assert.NotEmpty(t, intermediate())

	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())
	require.NoError(t, command("out").Run())
	left, _ := filepath.Glob(filepath.Join(temp, "*"))
	hidden, _ := filepath.Glob(filepath.Join(j.dir, ".*"))
	assert.Empty(t, slices.Concat(left, hidden))
}
