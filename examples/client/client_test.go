package main

import (
	"context"
	"io"
	"log"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// run returns only when the server has seen every connection close.
func TestStoryOverTCPAnswersInOrderAndLeavesNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	var story strings.Builder
	require.NoError(t, run(log.New(&story, "", 0)))

	var remarks []string
	for line := range strings.Lines(story.String()) {
		if strings.HasPrefix(line, " ") {
			remarks = append(remarks, strings.TrimSpace(line))
		}
	}
	assert.Equal(t, []string{
		"the server is busy; next try in 10ms",
		"the server is busy; next try in 20ms",
		"the server says: done 1",
		"the connection is lost",
		"the server says: done 2",
		"the server says: done 3",
		"the server says: done 4",
		"closed because the work is done",
		"request 5 was never sent",
	}, remarks)

	deadline := time.Now().Add(10 * time.Second)
	for runtime.NumGoroutine() > before && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}

func TestPauseBetweenDialsDoublesUpToItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dials := make(chan time.Time, 100)
		config := quietConfig()
		config.Dial = func(context.Context, string) (Conn, error) {
			dials <- time.Now()
			return nil, io.EOF
		}
		d := dispatch.New()
		require.NoError(t, dispatch.Attach(d, newClient(config)).Call(t.Context(), ClientEventOpen()))
		last := <-dials
		for i := range 14 {
			next := <-dials
			assert.Equal(t, min(firstPause<<i, longestPause), next.Sub(last))
			last = next
		}
		require.NoError(t, d.Close(t.Context()))
	})
}

func quietConfig() Config {
	return Config{Address: "server", OnReply: func(string) {}, Logf: func(string, ...any) {}}
}

// recordingConn notes what hooks do to a connection.
type recordingConn struct {
	Conn
	log []string
}

func (c *recordingConn) Send(line string) { c.log = append(c.log, line) }
func (c *recordingConn) Close()           { c.log = append(c.log, "close") }

func TestClientArcs(t *testing.T) {
	conn := &recordingConn{}
	build := func(from ClientState) (m *ClientMachine, err error) {
		conn.log = nil
		c := &client{config: quietConfig(), conn: conn, pause: firstPause}
		c.machine, err = RestoreClientMachine(c, from)
		return c.machine, err
	}
	sent := func(want ...string) func(*testing.T) {
		return func(t *testing.T) { assert.Equal(t, want, conn.log) }
	}
	anonymous := ClientStateWith(ClientLeafAnonymous, ClientLeafIdle)
	idle := ClientStateWith(ClientLeafKnown, ClientLeafIdle)
	busy := ClientStateWith(ClientLeafKnown, ClientLeafBusy)
	connected := ClientEventDialed(conn, nil)
	answer := ClientEventReceived(conn, "done 1", nil)
	loss := ClientEventReceived(conn, "", io.EOF)
	end := ClientEventClose("test")

	RunClientCases(t, build, []ClientCase{
		{From: ClientStateDown, Event: ClientEventOpen(), Guard: "HasAddress", Want: ClientStateDialing},
		{From: ClientStateDown, Event: ClientEventOpen(), Name: "without an address", Hooks: &client{}, WantErr: ErrClientRejected},
		{From: ClientStateDown, Event: ClientEventSubmit(1), WantDeferred: true},
		{From: ClientStateDown, Event: end, Want: ClientStateClosed},

		{From: ClientStateDialing, Event: connected, Outcome: "ok", Want: anonymous},
		{From: ClientStateDialing, Event: ClientEventDialed(nil, io.EOF), Outcome: "failed", Want: ClientStateBackingOff},
		{From: ClientStateDialing, Event: ClientEventSuspend(), Want: ClientStateSuspended},
		{From: ClientStateDialing, Event: end, Want: ClientStateClosed},
		{From: ClientStateBackingOff, Event: ClientEventRetry(), Want: ClientStateDialing},
		{From: ClientStateBackingOff, Event: ClientEventSuspend(), Want: ClientStateSuspended},
		{From: ClientStateBackingOff, Event: end, Want: ClientStateClosed},

		{From: anonymous, Event: ClientEventLogin("a b"), Want: idle, Check: sent(`login "a b"`)},
		{From: anonymous, Event: ClientEventSubmit(1), WantDeferred: true},
		{From: idle, Event: ClientEventLogout(), Want: anonymous, Check: sent("logout")},
		{From: busy, Event: ClientEventLogout(), WantErr: ErrClientRejected},
		{From: idle, Event: ClientEventSubmit(1), Want: busy, Check: sent("request 1")},
		{From: idle, Event: answer, Outcome: "answered", Want: idle},
		{From: busy, Event: answer, Outcome: "answered", Want: idle},
		{From: idle, Event: loss, Outcome: "lost", Want: ClientStateBackingOff, Check: sent("close")},
		{From: busy, Event: loss, Outcome: "lost", Want: ClientStateBackingOff, Check: sent("close")},
		{From: busy, Event: ClientEventSuspend(), Want: ClientStateSuspended, Check: sent("close")},
		{From: busy, Event: end, Want: ClientStateClosed, Check: sent("close")},
		{
			From: anonymous, Given: []ClientEvent{ClientEventLogin("a"), ClientEventSubmit(1), loss, ClientEventRetry()},
			Event: connected, Name: "after a loss", Want: busy,
			Check: sent(`login "a"`, "request 1", "close", `login "a"`, "request 1"),
		},

		{From: ClientStateSuspended, Event: ClientEventResume(), Want: ClientStateDialing},
		{From: ClientStateSuspended, Event: ClientEventGiveUp(), Want: ClientStateDown},
		{From: ClientStateSuspended, Event: end, Want: ClientStateClosed},
	})
}
