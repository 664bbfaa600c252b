package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// LogEntry is one row of the transition log. States and events are given by the stored names that they had at the time.
type LogEntry struct {
	// Seq puts the entries of one row in order. It has gaps.
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	// From and Event are "" for the start of a machine. Event is "always" for an always rule.
	From   string `json:"from"`
	Event  string `json:"event"`
	Effect Effect `json:"effect"`
	// Outcome is the hook's choice, on a multiple arc.
	Outcome string `json:"outcome,omitempty"`
	To      string `json:"to"`
	Cause   Cause  `json:"cause"`
	// Actor is from [WithActor]. EventID is the id given to [Store.FireOnce], or the [JobKey] of a job's result.
	Actor   string `json:"actor,omitempty"`
	EventID string `json:"eventId,omitempty"`
	// Payload is a JSON object, and is recorded only under [WithLoggedPayloads].
	Payload json.RawMessage `json:"payload,omitempty"`
}

// Effect says what an event did.
type Effect string

// These are the effects. Only the first two can change the state.
const (
	// EffectStarted is the start of a machine, by [Store.Insert].
	EffectStarted Effect = "started"
	// EffectTaken means that the event took an arc.
	EffectTaken    Effect = "taken"
	EffectIgnored  Effect = "ignored"
	EffectDeferred Effect = "deferred"
	// EffectDropped means that a deferred event failed when its turn came.
	EffectDropped Effect = "dropped"
	// EffectDiscarded means that a job's result came after its visit had ended, or after that of another attempt.
	EffectDiscarded Effect = "discarded"
)

// Cause says what set a step off. Raised events and always rules have the cause of the step that they follow.
type Cause string

// These are the causes.
const (
	CauseCaller  Cause = "caller"
	CauseTimeout Cause = "timeout"
	CauseJob     Cause = "job"
	// CauseDeferred is for an event that had been deferred. The entry in which it was deferred has its first cause and its actor.
	CauseDeferred Cause = "deferred"
)

// origin is where an event came from.
type origin struct {
	cause          Cause
	actor, eventID string
}

// transition is what one event did, by stored names.
type transition struct {
	from, event string
	effect      Effect
	outcome, to string
}

// transitionColumns are the columns for a transition, in the log and in the table of event ids.
var transitionColumns = []string{"from_state", "event", "effect", "outcome", "to_state"}

func (t transition) args() []any { return []any{t.from, t.event, string(t.effect), t.outcome, t.to} }

func (t *transition) targets() []any {
	return []any{&t.from, &t.event, (*string)(&t.effect), &t.outcome, &t.to}
}

// logRecord is an entry that is yet to be written.
type logRecord struct {
	transition
	origin
	payload sql.NullString
}

// logTable writes and reads the transition log.
type logTable[K comparable] struct {
	sideTable[K]
	withPayloads bool
	insert       string
}

var logColumns = append([]string{"logged_at", "cause", "actor", "event_id", "payload"}, transitionColumns...)

// newLogTable returns nil if no log is kept.
func newLogTable[K comparable](rows *rowTable[K], withPayloads bool) *logTable[K] {
	if rows.Log == "" {
		return nil
	}
	t := &logTable[K]{sideTable: newSideTable(rows, rows.Log), withPayloads: withPayloads}
	t.insert = t.dialect.parameters().insert(t.name, t.referenceAnd(logColumns...)...)
	return t
}

// record makes an entry. It must be called at once, since a hook could change what a payload points to.
func (t *logTable[K]) record(did transition, from origin, ev fmt.Stringer) logRecord {
	entry := logRecord{transition: did, origin: from}
	if t.withPayloads {
		entry.payload = encodePayload(payloadOf(ev))
	}
	return entry
}

func (t *logTable[K]) write(key K, entry logRecord, now instant) driver.Statement {
	args := t.args(key, t.dialect.timeValue(now), string(entry.cause), storableText(entry.actor), entry.eventID, entry.payload)
	return driver.Statement{SQL: t.insert, Args: append(args, entry.args()...)}
}

// payloadOf returns each parameter's name and then its value. ev may be nil.
func payloadOf(ev fmt.Stringer) []any {
	if event, ok := ev.(contract.Event); ok {
		return event.Payload()
	}
	return nil
}

// encodePayload writes a payload for people to read. An error becomes its message,
// and a value that JSON cannot hold the name of its type, so that the log never refuses a step.
func encodePayload(pairs []any) sql.NullString {
	if len(pairs) == 0 {
		return sql.NullString{}
	}
	object := map[string]json.RawMessage{}
	for i := 0; i < len(pairs); i += 2 {
		value := pairs[i+1]
		if err, ok := value.(error); ok {
			value = fmt.Sprint(err)
		}
		text, err := json.Marshal(value)
		if err != nil {
			text, _ = json.Marshal(fmt.Sprintf("(%T)", value))
		}
		object[pairs[i].(string)] = text
	}
	text, _ := json.Marshal(object) // Each value is JSON already.
	return notNull(storableText(string(text)))
}

func (t *logTable[K]) read(ctx context.Context, key K, afterSeq int64, limit int) ([]LogEntry, error) {
	p := t.dialect.parameters()
	query := fmt.Sprintf("SELECT seq, %s FROM %s WHERE %s AND seq > %s ORDER BY seq LIMIT %s",
		strings.Join(logColumns, ", "), t.name, p.match(t.referenceAnd()...), p.next(), p.next())
	return queryAll(ctx, t.rows.db, query, t.args(key, afterSeq, limit), scanLogEntry)
}

func scanLogEntry(row driver.Row) (LogEntry, error) {
	var entry LogEntry
	var at instant
	var payload sql.NullString
	var did transition
	targets := []any{&entry.Seq, &at, (*string)(&entry.Cause), &entry.Actor, &entry.EventID, &payload}
	err := row.Scan(append(targets, did.targets()...)...)
	entry.Time = at.time()
	entry.From = did.from
	entry.Event = did.event
	entry.Effect = did.effect
	entry.Outcome = did.outcome
	entry.To = did.to
	if payload.Valid {
		entry.Payload = json.RawMessage(payload.String)
	}
	return entry, err
}

var errNoLog = errors.New("the Table names no Log")

// ReadLog returns up to limit of a row's entries, oldest first, beginning with the first whose Seq is
// above afterSeq. It reads what has been committed. The entries of a row outlive the row.
func (s *Store[K, S, E]) ReadLog(ctx context.Context, key K, afterSeq int64, limit int) ([]LogEntry, error) {
	if s.log == nil {
		return nil, s.table.rowError(key, errNoLog)
	}
	if limit <= 0 {
		return nil, s.table.rowError(key, fmt.Errorf("the limit must be positive, not %d", limit))
	}
	entries, err := s.log.read(ctx, key, afterSeq, limit)
	if err != nil {
		return nil, s.table.rowError(key, err)
	}
	return entries, nil
}
