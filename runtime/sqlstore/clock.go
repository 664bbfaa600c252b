package sqlstore

import (
	"math"
	"time"
)

// instant is a time in Unix milliseconds, which is how deadlines are stored.
type instant int64

const (
	// never is later than any time. In the Deadline column it is NULL.
	never instant = math.MaxInt64
	// earliest is the lowest time that is read from the Deadline column. It leaves room for arithmetic.
	earliest instant = math.MinInt64 / 2
	// notATime stands for a value in the Deadline column that is not a time, such as 'infinity'.
	notATime = earliest - 1
)

func (i instant) add(d time.Duration) instant { return i + instant(d.Milliseconds()) }

func (i instant) time() time.Time { return time.UnixMilli(int64(i)).UTC() }

// Scan reads the Deadline column. A value that is not a time counts as long past, so that a sweep replaces it.
func (i *instant) Scan(column any) error {
	switch column := column.(type) {
	case nil:
		*i = never
	case int64:
		*i = max(instant(column), earliest)
	case uint64:
		*i = max(instant(min(column, uint64(never))), earliest)
	case time.Time:
		*i = instant(column.UnixMilli())
	default:
		*i = notATime
	}
	return nil
}

// clock returns the time by which deadlines are set and checked.
type clock func() time.Time

// serverClock returns a clock that continues from a time that the database server has just
// reported. It advances by the monotonic clock, so the setting of this host's clock does not matter.
func serverClock(reported time.Time) clock {
	received := time.Now()
	return func() time.Time { return reported.Add(time.Since(received)) }
}

func (c clock) now() instant { return instant(c().UnixMilli()) }

// after returns the end of a wait that begins now. It rounds up, so that a
// time-out is never early. A wait of zero or less ends at once.
func (c clock) after(wait time.Duration) instant {
	if wait <= 0 {
		return c.now()
	}
	return instant(c().Add(wait).Add(time.Millisecond - 1).UnixMilli())
}
