package sqlstore_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

const sendEvent = `{"event":"Send","payload":{"n":7}}`

func TestReadEventReadsOneEvent(t *testing.T) {
	for _, text := range []string{sendEvent, "\uFEFF" + sendEvent + "\r\n", sendEvent + strings.Repeat(" ", 64<<10-len(sendEvent))} {
		ev, err := sqlstore.ReadEvent[testfsm.LinkEvent](iotest.HalfReader(strings.NewReader(text)))
		require.NoError(t, err)
		assert.Equal(t, testfsm.LinkEventSend(7), ev)
	}
}

func TestReadEventRefusesBadInput(t *testing.T) {
	for name, text := range map[string]string{
		"nothing":             "",
		"null":                "null",
		"a list":              "[" + sendEvent + "]",
		"half an event":       sendEvent[:20],
		"two events":          sendEvent + sendEvent,
		"deep nesting":        `{"event":"Send","payload":` + strings.Repeat("[", 60_000),
		"no name":             `{}`,
		"an unknown event":    `{"event":"send"}`,
		"an internal event":   `{"event":"Tick"}`,
		"a job's result":      `{"event":"Dialed","payload":{"conn":1,"err":null}}`,
		"a repeated name":     `{"event":"Open","event":"Shut"}`,
		"an unknown key":      `{"event":"Open","secret":1}`,
		"a missing parameter": `{"event":"Send"}`,
		"a wrong type":        `{"event":"Send","payload":{"n":"7"}}`,
		"a huge number":       `{"event":"Send","payload":{"n":99999999999999999999}}`,
		"bytes, not UTF-8":    "{\"event\":\"\xff\"}",
	} {
		ev, err := sqlstore.ReadEvent[testfsm.LinkEvent](strings.NewReader(text))
		require.ErrorIs(t, err, sqlstore.ErrBadEvent, name)
		require.NotErrorIs(t, err, sqlstore.ErrEventTooLarge, name)
		assert.Zero(t, ev, name)
	}
}

func TestReadEventStopsReadingAtItsLimit(t *testing.T) {
	body := strings.NewReader(sendEvent + strings.Repeat(" ", 1<<20))
	_, err := sqlstore.ReadEvent[testfsm.LinkEvent](body)
	require.ErrorIs(t, err, sqlstore.ErrEventTooLarge)
	require.ErrorIs(t, err, sqlstore.ErrBadEvent)
	assert.EqualValues(t, 64<<10+1, body.Size()-int64(body.Len()))
}

func TestReadEventWrapsTheReadersError(t *testing.T) {
	broken := errors.New("broken pipe")
	_, err := sqlstore.ReadEvent[testfsm.LinkEvent](io.MultiReader(strings.NewReader(sendEvent), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, sqlstore.ErrBadEvent)
	require.ErrorIs(t, err, broken)
}
