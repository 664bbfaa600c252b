package sqlstore

import (
	"math"
	"time"
)

// instant is a time in Unix milliseconds, which is how deadlines are stored.
type instant int64

// never is later than any time. In the Deadline column it is NULL.
const never instant = math.MaxInt64

func (i instant) add(d time.Duration) instant { return i + instant(d.Milliseconds()) }

// clock is what deadlines are set and judged by.
type clock func() time.Time

// serverClock runs on from a time that the server has just reported. It counts by the
// monotonic clock, so the setting of this host's own clock does not matter.
func serverClock(reported time.Time) clock {
	received := time.Now()
	return func() time.Time { return reported.Add(time.Since(received)) }
}

func (c clock) now() instant { return instant(c().UnixMilli()) }

// after returns when a wait that begins now is over. It rounds up, so that a time-out is never early.
// A wait of zero or less is over at once.
func (c clock) after(wait time.Duration) instant {
	if wait <= 0 {
		return c.now()
	}
	return instant(c().Add(wait).Add(time.Millisecond - 1).UnixMilli())
}
