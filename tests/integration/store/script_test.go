package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// script decides what the hooks of players and invoices do. A call is a hook's name, followed by its argument if it has one.
type script struct {
	// db is nil for a machine in memory.
	db *database

	mu      sync.Mutex
	calls   []string
	actions map[string]func(context.Context) error
}

// on sets what a hook does, given its name or a whole call. Without an action, it succeeds.
func (s *script) on(call string, action func(context.Context) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.actions == nil {
		s.actions = map[string]func(context.Context) error{}
	}
	s.actions[call] = action
}

func failWith(err error) func(context.Context) error {
	return func(context.Context) error { return err }
}

// note records a call, and returns its number and its action.
func (s *script) note(call string) (number int, action func(context.Context) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
	hook, _, _ := strings.Cut(call, " ")
	for _, name := range []string{call, hook} {
		if s.actions[name] != nil {
			return len(s.calls), s.actions[name]
		}
	}
	return len(s.calls), failWith(nil)
}

// run is the body of a guard or a job.
func (s *script) run(ctx context.Context, call string) error {
	_, action := s.note(call)
	return action(ctx)
}

// write is the body of any other hook. Before its action, it adds the call to the table log.
func (s *script) write(ctx context.Context, call string) error {
	number, action := s.note(call)
	if s.db == nil {
		return action(ctx)
	}
	if err := s.db.hookTx(ctx).exec(ctx, "INSERT INTO log (step, hook) VALUES ($1, $2)", number, call[:min(len(call), 100)]); err != nil {
		return err
	}
	return action(ctx)
}

// called returns the calls that begin with a prefix, whether or not their steps were committed.
func (s *script) called(prefix string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(call string) bool { return !strings.HasPrefix(call, prefix) })
}

// fullTable creates a table with only a key and a state, and names all that a store can add to it.
func (db *database) fullTable(name, keyColumns string, keys ...string) sqlstore.Table {
	db.exec("CREATE TABLE " + name + " (" + keyColumns + ", state TEXT, PRIMARY KEY (" + strings.Join(keys, ", ") + "))")
	return db.describeFullTable(name, keys...)
}

func (db *database) describeFullTable(name string, keys ...string) sqlstore.Table {
	table := sqlstore.Table{
		Dialect: db.dialect, Name: name, Keys: keys, State: "state", Deadline: "due", Timeouts: "timeouts", Memory: "memory",
		Jobs: "jobs", Log: "transitions", EventIDs: "event_ids",
	}
	if len(keys) == 1 {
		table.Key = keys[0]
		table.Keys = nil
	}
	return table
}

// replica opens the same database with a pool, a clock and an error handler of its own.
func (db *database) replica() *database { return connect(db.t, db.backend, db.source) }

// join begins a caller's transaction, and returns a context under which every store runs in it.
func (db *database) join() (tx transaction, joined context.Context, afterCommit func(context.Context)) {
	tx = db.begin()
	joined, afterCommit = tx.join(db.t.Context(), db.store)
	return tx, joined, afterCommit
}

// chart is a store of statecharts whose keys are numbers. Its helpers are about row 1, unless they take a key.
type chart[S sqlstore.Name, E fmt.Stringer] struct {
	*sqlstore.Store[int64, S, E]
	*script
	table sqlstore.Table
}

// addRow returns a function for Insert.
func (c chart[S, E]) addRow(key int64) func(context.Context, S) (int64, error) {
	return func(ctx context.Context, initial S) (int64, error) {
		return key, c.db.hookTx(ctx).exec(ctx, "INSERT INTO "+c.table.Name+" (id, state) VALUES ($1, $2)", key, initial.String())
	}
}

func (c chart[S, E]) insert(key int64) {
	c.db.t.Helper()
	_, _, err := c.Insert(c.db.t.Context(), c.addRow(key))
	require.NoError(c.db.t, err)
}

// addByHand inserts a row without the store.
func (c chart[S, E]) addByHand(key int64, state string) {
	c.db.t.Helper()
	c.db.exec("INSERT INTO "+c.table.Name+" (id, state) VALUES ($1, $2)", key, state)
}

// fire returns the result of the last event.
func (c chart[S, E]) fire(events ...E) (result sqlstore.Result[S]) {
	c.db.t.Helper()
	for _, ev := range events {
		var err error
		result, err = c.FireWithResult(c.db.t.Context(), 1, ev)
		require.NoError(c.db.t, err)
	}
	return result
}

func (c chart[S, E]) fireOnce(id string, ev E) sqlstore.Result[S] {
	c.db.t.Helper()
	result, err := c.FireOnce(c.db.t.Context(), 1, id, ev)
	require.NoError(c.db.t, err)
	return result
}

func (c chart[S, E]) runDueAfter(wait time.Duration) {
	c.db.t.Helper()
	c.db.advance(wait)
	require.NoError(c.db.t, c.RunDue(c.db.t.Context()))
}

// get returns one of the row's columns, and "" for NULL.
func (c chart[S, E]) get(column string) string {
	c.db.t.Helper()
	return strings.Join(c.db.column("SELECT "+column+" FROM "+c.table.Name+" WHERE id = 1"), "")
}

func (c chart[S, E]) set(column string, value any) {
	c.db.t.Helper()
	c.db.exec("UPDATE "+c.table.Name+" SET "+column+" = $1 WHERE id = 1", value)
}

func (c chart[S, E]) state() string { return c.get("state") }

func (c chart[S, E]) entries() []sqlstore.LogEntry { return c.entriesOf(1) }

func (c chart[S, E]) entriesOf(key int64) []sqlstore.LogEntry {
	c.db.t.Helper()
	entries, err := c.ReadLog(c.db.t.Context(), key, 0, 10_000)
	require.NoError(c.db.t, err)
	return entries
}

func (c chart[S, E]) story() []string { return c.storyOf(1) }

// storyOf returns a row's transition log, as a line for each entry.
func (c chart[S, E]) storyOf(key int64) (lines []string) {
	c.db.t.Helper()
	for _, e := range c.entriesOf(key) {
		line := fmt.Sprintf("%s: %s %s %s -> %s", e.Cause, e.Event, e.Effect, e.Outcome, e.To)
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

// lastOfStory returns the last lines of the story.
func (c chart[S, E]) lastOfStory(lines int) []string {
	c.db.t.Helper()
	story := c.story()
	return story[max(len(story)-lines, 0):]
}

// everything returns all that a step of the row could change, for a test to show that nothing has.
func (c chart[S, E]) everything() [][]string {
	c.db.t.Helper()
	return [][]string{
		{c.state(), c.get("due"), c.get("timeouts"), c.get("memory")},
		c.story(), c.db.log(), c.db.jobKeys(), c.db.column("SELECT event_id FROM event_ids ORDER BY event_id"),
	}
}

func (db *database) jobKeys() []string {
	db.t.Helper()
	return db.column("SELECT job_key FROM jobs ORDER BY job_key")
}

// requireReplay checks that each entry of a log starts where the one before it ended, and that the last ends in a state.
func (db *database) requireReplay(entries []sqlstore.LogEntry, state string) {
	db.t.Helper()
	var last sqlstore.LogEntry
	for _, entry := range entries {
		require.Equal(db.t, last.To, entry.From, "%+v", entry)
		require.Greater(db.t, entry.Seq, last.Seq)
		last = entry
	}
	require.Equal(db.t, state, last.To)
}
