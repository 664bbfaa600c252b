// Package sqlstore runs machines whose states live in the rows of your own SQL table, in
// PostgreSQL, MySQL or SQLite. Any number of processes can share the table, and time-outs
// and jobs survive their restarts.
//
//	orders, err := sqlstore.New[int64](db, table, func(s order.State) (*order.Machine, error) {
//		return order.Restore(hooks, s)
//	})
//	go orders.Run(ctx)
//	state, err := orders.Fire(ctx, 17, order.EventPay(4250, "visa"))
//
// The manual is docs/sqlstore.md. This overview explains how the package works.
//
// # Steps
//
// A [Store] keeps no machine in memory. For each event, [Store.Fire] begins a transaction,
// locks the row, builds a machine in the row's state, fires the event, saves the new state
// and commits. That is one step. The row's lock puts the steps of all processes in order.
//
// Hooks reach their step through their context, with [Tx], [Key], [AfterCommit] and [Fail].
// If a hook fires an event at another row, that nested step runs under a savepoint of the
// same transaction. [Store.FireIn] and [Store.Join] do the same in a transaction of the caller's.
//
// The step also writes the row's Memory column, its log entries and the id of its event.
//
// # Time-outs
//
// Two more columns hold a row's time-outs. One has each time-out's name and due time, as
// JSON. The other has the earliest due time, so that an index can find the rows that are due.
//
// [Store.Sweep] fires the due time-outs, each as a step of its own. Fire also runs a row's
// overdue time-outs before its event, so the result does not depend on how late the sweep
// is. A time-out's step has a time limit. If it fails, the error handler is told, and the
// step is tried again with exponential back-off. The same goes for leftover steps, which a row
// has if it holds an event that its state no longer defers (leftovers.go).
//
// During a deploy, two versions of a machine share the table. Each keeps the stored
// time-outs that it does not declare, which the code calls foreign, for the other to fire.
//
// # Jobs
//
// A step does not run the jobs that its machine starts. It gives each a random key, which it
// saves in the Memory column and in a table of jobs. A worker claims a lease in that table,
// builds the row's machine to get at the job's hook, and runs it. The result is then fired in
// a step of its own, which checks that the Memory column still has the key, and removes it.
//
// # Layout
//
// The code has five layers, and each uses only the ones before it. Store puts them together
// (store.go, fire.go, insert.go, background.go, prune.go, schema.go, rehearse.go).
//
//  1. Transactions. A driver carries statements (package driver, stdsql.go, mysqltx.go). A database begins
//     and commits a transaction (database.go, transaction.go, savepoint.go, rollbackcheck.go). A step is a
//     transaction or a savepoint, with what its hooks have asked for (step.go, hooks.go,
//     guard.go), and a scope decides which of the two it is (scope.go).
//  2. Tables. A rowTable locks the user's rows (rowtable.go, record.go), saves them (rowupdate.go) and
//     lists them (listed.go), also many at once (batchtable.go). Its SQL is in queries.go, keys.go and dialect.go.
//     The side tables are those of jobs, log entries and event ids (sidetable.go, jobtable.go, log.go,
//     eventids.go). Package internal/schema creates and checks them all.
//  3. Machines. A definition describes the generated machine (definition.go). A schedule is
//     one row's time-outs (schedule.go, clock.go, format.go, versions.go), and a jobSet its jobs
//     (jobset.go, finishedjobs.go, memory.go). None of those touches the database. A loader joins them to a locked
//     row (loader.go). That row takes one step (row.go, rowsteps.go), and is saved (rowwrites.go).
//  4. Steps that no caller waits for. An expirer runs their hooks under the time limit (expirer.go, supervise.go).
//     An expiry takes one row's due time-outs (expiry.go), and backs off from those that fail (expiryfailure.go,
//     backoff.go). A batch takes several rows at once (batch.go, batchsizer.go, loan.go).
//     A jobRunner makes one attempt at a job (jobrunner.go, renewal.go).
//  5. Finding work. A sweep lists the rows that need the expirer (listing.go): due rows (sweep.go), new
//     rows (backlog.go), and rows that a scan of the table finds out of date (scan.go, lostjobs.go). It puts them in
//     order (sweeporder.go). A sweeper runs them, concurrently if they are slow (sweeper.go), or in
//     batches (sweepbatch.go). jobWorkers claim the jobs that are due (jobworkers.go, jobsignals.go).
package sqlstore
