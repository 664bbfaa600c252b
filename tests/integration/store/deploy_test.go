package store

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/internal/command"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// firstRelease is the commit whose sqlstore may share a table with this one during a deploy.
const firstRelease = "f2c1f7c"

// buildFirstRelease builds testdata/replica against the first release's source, and returns the program's path.
func buildFirstRelease(t *testing.T) string {
	if exec.Command("git", "cat-file", "-e", firstRelease+"^{commit}").Run() != nil {
		t.Skipf("this checkout does not have commit %s, the first release; fetch the whole history", firstRelease)
	}
	dir := t.TempDir()
	archive := filepath.Join(dir, "source.tar")
	command.Run(t, "../../..", nil, "git", "archive", "--output", archive, firstRelease, "go.mod", "go.sum", "runtime/sqlstore", "tests/integration")
	command.Run(t, dir, nil, "tar", "-xf", archive)
	module := filepath.Join(dir, "tests", "integration")
	require.NoError(t, os.CopyFS(filepath.Join(module, "replica"), os.DirFS("testdata/replica")))
	program := filepath.Join(dir, "replica")
	command.Run(t, module, nil, "go", "build", "-o", program, "./replica")
	return program
}

// runReplica has the program do one thing at the test's time, and returns what it prints.
func (db *database) runReplica(program, action string) string {
	db.t.Helper()
	now := strconv.FormatInt(db.advance(0).UnixMilli(), 10)
	output, err := exec.CommandContext(db.t.Context(), program, db.driver, db.source, now, action).CombinedOutput()
	require.NoError(db.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func TestFirstReleaseAndThisOneShareATable(t *testing.T) {
	t.Parallel()
	program := buildFirstRelease(t)
	known := backendsOf(sqlstore.SQLite, sqlstore.PostgreSQL) // The first release has no other dialects.

	t.Run("each fires what the other has started", func(t *testing.T) {
		on(t, known, func(t *testing.T, db *database) {
			db.add(1, "Left")
			assert.Equal(t, "{0 0}", db.runReplica(program, "sweep"))
			assert.Zero(t, db.sweepAfter(59*time.Second))
			assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(time.Second))
			assert.Equal(t, "{0 0}", db.runReplica(program, "sweep"), "it knows that the time-out has fired")
			assert.Equal(t, right, db.runReplica(program, "right"))

			db.fire(ticket.EventToLeft())
			db.advance(59 * time.Second)
			assert.Equal(t, "{0 0}", db.runReplica(program, "sweep"))
			db.advance(time.Second)
			assert.Equal(t, "{1 0}", db.runReplica(program, "sweep"))
			assert.Zero(t, db.sweepAfter(58*time.Minute-time.Millisecond))
			assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(time.Millisecond), "the parent's deadline has come through it all")
		})
	})

	t.Run("it keeps to a back-off", func(t *testing.T) {
		on(t, known, func(t *testing.T, db *database) {
			db.addDue(1)
			db.refuseUpdates("NEW.steps > 0")
			assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(0))
			assert.Equal(t, "{0 0}", db.runReplica(program, "sweep"))
			db.advance(time.Second)
			assert.Equal(t, "{1 0}", db.runReplica(program, "sweep"))
		})
	})

	t.Run("it reads a row whose duration hook has failed", func(t *testing.T) {
		on(t, known, func(t *testing.T, db *database) {
			carts := newCarts(db)
			carts.patience = failingPatience["Fail"]
			db.add(1, "Held")
			db.sweepWith(carts.timed, 0)
			require.Contains(t, db.timeouts()[0], "retry")
			db.exec("UPDATE tickets SET state = 'Left', timeouts = replace(timeouts, 'Held', 'Left')")
			assert.Equal(t, right, db.runReplica(program, "right"))
		})
	})

	t.Run("it reads a time-out that has arcs to be judged", func(t *testing.T) {
		on(t, known, func(t *testing.T, db *database) {
			db.addDue(1)
			db.exec(`UPDATE tickets SET timeouts = replace(timeouts, '}]', ',"arcs":[{"from":"Left","event":"Nag"}]}]')`)
			assert.Equal(t, "{1 0}", db.runReplica(program, "sweep"))
		})
	})

	t.Run("a time-out that it drops starts again", func(t *testing.T) {
		on(t, known, func(t *testing.T, db *database) {
			db.add(1, "Left")
			db.sweepAfter(0)
			db.advance(30 * time.Second)
			db.exec("UPDATE tickets SET due = " + db.timeAt(1))
			assert.Equal(t, "{0 0}", db.runReplica(program, "sweep without time-outs"))
			require.Equal(t, []string{"{}"}, db.timeouts())
			assert.Zero(t, db.sweepAfter(0))
			assert.Zero(t, db.sweepAfter(59*time.Second))
			assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(time.Second))
		})
	})
}
