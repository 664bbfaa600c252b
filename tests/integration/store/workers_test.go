package store

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/invoice"
)

// sweepSeldom runs a store whose workers poll as seldom as they can, which is once a second.
func sweepSeldom(in invoices) {
	inBackground(in.db.t, func(ctx context.Context) { in.SweepEvery(ctx, time.Hour) })
}

// Each row is inserted after the last one's job has begun. If jobs waited for polls, the test would take twice its limit.
func TestJobsStartWithoutWaitingForAPoll(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		started := make(chan struct{})
		in.on("Check", func(ctx context.Context) error {
			select {
			case started <- struct{}{}:
			case <-ctx.Done():
			}
			return nil
		})
		sweepSeldom(in)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		for key := range int64(40) {
			_, _, err := in.Insert(ctx, in.addRow(key))
			require.NoError(t, err)
			receive(t, started)

			tx, joined, afterCommit := db.join()
			_, _, err = in.Insert(joined, in.addRow(-1-key))
			require.NoError(t, err)
			require.NoError(t, tx.commit())
			afterCommit(ctx)
			receive(t, started)
		}
	})
}

func TestJobThatTwoReplicasRanGivesOneResult(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		other := replicaOf(in)
		gates := []*gate{in.holdUp("Charge"), other.holdUp("Charge")}
		waitForFirst := in.startDue()
		first := gates[0].next()
		other.runDueAfter(29 * time.Second)
		assert.Empty(t, other.called("Charge"), "the lease still holds")

		other.db.advance(time.Second)
		waitForSecond := other.startDue()
		second := gates[1].next()
		assert.Equal(t, sqlstore.JobKey(first), sqlstore.JobKey(second))
		assert.Equal(t, 2, sqlstore.Attempt(second))
		receive(t, first.Done())
		require.NoError(t, second.Err())

		for _, gate := range gates {
			gate.open()
		}
		waitForFirst()
		waitForSecond()
		assert.Len(t, append(in.called("Settle"), other.called("Settle")...), 1)
		assert.Equal(t, []string{"job: Charged taken paid -> Paid", "job: Charged discarded -> Paid"}, in.lastOfStory(2))
	})
}

func TestJobsContextEndsWhenAnotherReplicaEndsItsVisit(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		gate := in.holdUp("Charge")
		in.startDue()
		job := gate.next()
		replicaOf(in).fire(invoice.EventCancel())
		receive(t, job.Done())
	})
}

func TestRunningJobRenewsItsLease(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		gate := in.holdUp("Charge")
		wait := in.startDue()
		job := gate.next()
		renewed := db.advance(20 * time.Second).Add(30 * time.Second)
		eventually(t, func() bool {
			due, _, err := in.NextDue(t.Context())
			return err == nil && due.Equal(renewed)
		})
		require.NoError(t, job.Err())
		gate.open()
		wait()
		assert.Equal(t, "Paid", in.state())
	})
}

func TestJobsContextEndsIfItsLeaseCannotBeRenewed(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.limitConnections(1)
		in := sentInvoice(db, sqlstore.WithJobLease(500*time.Millisecond))
		gate := in.holdUp("Charge")
		wait := in.startDue()
		job := gate.next()
		onlyConnection := db.begin()
		require.NoError(t, onlyConnection.exec(t.Context(), "SELECT 1"))
		receive(t, job.Done())
		require.NoError(t, onlyConnection.rollback())
		gate.open()
		wait()
		assert.Equal(t, "Paid", in.state(), "a success counts even without the lease")
		require.Len(t, db.reported(), 1)
		assert.ErrorContains(t, db.reported()[0], "renewing its lease")
	})
}

func TestFailedRenewalsAreReportedOnceForAnAttempt(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db, sqlstore.WithJobLease(time.Second))
		gate := in.holdUp("Charge")
		wait := in.startDue()
		job := gate.next()
		db.exec("ALTER TABLE jobs RENAME TO gone")
		receive(t, job.Done())
		db.exec("ALTER TABLE gone RENAME TO jobs")
		gate.open()
		wait()
		require.Len(t, db.reported(), 1)
		assert.ErrorContains(t, db.reported()[0], "job Collecting/Charged, attempt 1: renewing its lease")
	})
}

func TestJobThatPassesItsLimitIsTriedAgain(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db, sqlstore.WithJobLimit(20*time.Millisecond))
		in.on("Charge", waitForContext)
		in.runDueAfter(0)
		assert.Empty(t, in.called("Settle"), "nobody knows whether the charge was made")
		require.Len(t, db.reported(), 1)
		require.ErrorIs(t, db.reported()[0], sqlstore.ErrJobLimit)

		in.on("Charge", nil)
		in.runDueAfter(time.Second)
		assert.Equal(t, []string{"Settle 500/2"}, in.called("Settle"))
	})
}

func TestLongestJobLimitNeverPasses(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db, sqlstore.WithJobLimit(math.MaxInt64), sqlstore.WithJobLease(math.MaxInt64))
		in.on("Charge", func(ctx context.Context) error {
			time.Sleep(20 * time.Millisecond)
			return ctx.Err()
		})
		in.runDueAfter(0)
		assert.Equal(t, "Paid", in.state())
		assert.Empty(t, db.reported())
	})
}

func TestJobThatIgnoresItsContextIsReportedAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db, sqlstore.WithJobLimit(20*time.Millisecond), sqlstore.WithJobWorkers(2))
		gate := in.holdUp("Charge")
		sweepSeldom(in)
		gate.next()
		eventually(t, func() bool { return len(db.reported()) > 0 })
		require.ErrorIs(t, db.reported()[0], sqlstore.ErrJobLimit)
		in.insert(2)
		eventually(t, func() bool { return len(in.called("Check")) == 1 })

		gate.open()
		eventually(t, func() bool { return in.state() == "Paid" })
		assert.Len(t, in.called("Charge"), 1)
	})
}

func TestWorkersOfAStoreAreBounded(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const workers, rows = 3, 20
		in := newInvoices(db, sqlstore.WithJobWorkers(workers))
		gate := in.holdUp("Check")
		for key := range int64(rows) {
			in.insert(key)
		}
		sweepSeldom(in)
		sweepSeldom(in)
		for range workers {
			gate.next()
		}
		time.Sleep(50 * time.Millisecond)
		assert.Len(t, in.called("Check"), workers)
		assert.Len(t, db.column("SELECT job_key FROM jobs WHERE attempts > 0"), workers, "the rest are left for other replicas")

		gate.open()
		eventually(t, func() bool { return len(db.jobKeys()) == 0 })
		assert.Len(t, in.called("Check"), rows)
	})
}

func TestReplicasShareJobsWithoutRepeatingAny(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const rows = 60
		in := newInvoices(db)
		for key := range int64(rows) {
			in.insert(key)
		}
		replicas := []invoices{replicaOf(in, sqlstore.WithJobWorkers(2)), replicaOf(in, sqlstore.WithJobWorkers(2))}
		for _, wait := range []func(){replicas[0].startDue(), replicas[1].startDue()} {
			wait()
		}
		in.runDueAfter(0)
		assert.Len(t, slices.Concat(in.called("Check"), replicas[0].called("Check"), replicas[1].called("Check")), rows)
		assert.Len(t, db.column("SELECT id FROM invoices WHERE state = 'Draft'"), rows)
		assert.Empty(t, append(replicas[0].db.reported(), replicas[1].db.reported()...))
	})
}

func TestShutdownLetsAJobFinish(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db, sqlstore.WithShutdownGrace(time.Minute))
		ctx, shutDown := context.WithCancel(t.Context())
		in.on("Charge", func(ctx context.Context) error {
			shutDown()
			time.Sleep(20 * time.Millisecond)
			return ctx.Err()
		})
		in.Run(ctx)
		assert.Equal(t, "Paid", in.state())
		assert.Empty(t, db.reported())
	})
}

// storeGoroutines returns the stacks of the goroutines that package sqlstore has started or is running on.
func storeGoroutines() []string {
	stacks := make([]byte, 16<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	return slices.DeleteFunc(strings.Split(string(stacks), "\n\n"), func(stack string) bool {
		return !strings.Contains(stack, "/runtime/sqlstore.")
	})
}

func TestShutdownHandsJobsOverAndLeavesNoGoroutine(t *testing.T) {
	inTurnOn(t, backends, func(t *testing.T, db *database) {
		before := len(storeGoroutines())
		in := sentInvoice(db, sqlstore.WithShutdownGrace(0))
		in.on("Charge", waitForContext)
		stop := inBackground(t, in.Run)
		eventually(t, func() bool { return len(in.called("Charge")) == 1 })
		stop()
		eventually(t, func() bool { return len(storeGoroutines()) <= before })
		assert.Empty(t, in.called("Settle"), "the end of the context is no result")
		assert.Empty(t, db.reported())

		other := replicaOf(in)
		other.runDueAfter(0)
		assert.Equal(t, append(in.called("Charge"), "Settle 500/2"), other.called(""))
	})
}

func TestShutdownLeavesBehindAJobThatIgnoresItsContext(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db, sqlstore.WithShutdownGrace(0))
		gate := in.holdUp("Charge")
		stop := inBackground(t, in.Run)
		job := gate.next()
		stop()
		require.Error(t, job.Err())

		other := replicaOf(in)
		other.runDueAfter(30 * time.Second)
		assert.Equal(t, "Paid", in.state())
		gate.open()
		eventually(t, func() bool { return len(in.called("Discard")) == 1 })
		assert.Empty(t, in.called("Settle"))
	})
}

// TestDoomedWorker is the process that is killed. It prints the job's key, and hangs in the hook that HANG_IN names.
func TestDoomedWorker(t *testing.T) {
	hook := os.Getenv("HANG_IN")
	if hook == "" {
		t.Skip("it runs only for TestJobOutlivesAKilledProcess")
	}
	db := connect(t, backendNamed(os.Getenv("BACKEND")), os.Getenv("SOURCE"))
	in := openInvoices(db, db.describeFullTable("invoices", "id"))
	in.on(hook, func(context.Context) error {
		fmt.Println(in.called("Charge")[0])
		time.Sleep(time.Hour)
		return nil
	})
	in.runDueAfter(0)
}

func TestJobOutlivesAKilledProcess(t *testing.T) {
	t.Parallel()
	for _, hook := range []string{"Charge", "Settle"} {
		t.Run("in "+hook, func(t *testing.T) {
			t.Parallel()
			onEach(t, func(t *testing.T, db *database) {
				in := sentInvoice(db)
				worker := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestDoomedWorker$")
				worker.Env = append(os.Environ(), "HANG_IN="+hook, "BACKEND="+db.name, "SOURCE="+db.source)
				output, err := worker.StdoutPipe()
				require.NoError(t, err)
				require.NoError(t, worker.Start())
				charge, err := bufio.NewReader(output).ReadString('\n')
				require.NoError(t, err)
				require.NoError(t, worker.Process.Kill())
				require.Error(t, worker.Wait())

				in.runDueAfter(29 * time.Second)
				assert.Empty(t, in.called("Charge"), "the lease still holds")
				db.advance(time.Second)
				sweepSeldom(in)
				eventually(t, func() bool { return in.state() == "Paid" })
				assert.Equal(t, []string{strings.TrimSpace(charge)}, in.called("Charge"))
				assert.Equal(t, []string{"Send", "Settle 500/2"}, db.log())
			})
		})
	}
}

// After an outage, the workers can reach a job before a sweep reaches its row.
func TestJobDoesNotStartIfAnOverdueTimeoutEndsItsVisit(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db, sqlstore.WithJobWorkers(1))
		in.on("Charge", func(context.Context) error {
			db.advance(time.Hour)
			return nil
		})
		in.addByHand(2, "Draft")
		_, err := in.Fire(t.Context(), 2, invoice.EventSend(700))
		require.NoError(t, err)

		in.runDueAfter(0)
		assert.Len(t, in.called("Charge"), 1)
		assert.Equal(t, []string{"Overdue", "Overdue"}, db.column("SELECT state FROM invoices"))
	})
}
