package chart

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// This file turns pieces of source text into labels, durations and short quotations.

// operatorWords spells the operators of a condition. The longer ones come first.
var operatorWords = strings.NewReplacer(
	"===", " is ", "!==", " is not ", "==", " is ", "!=", " is not ", "<>", " is not ", ">=", " at least ", "<=", " at most ",
	"≥", " at least ", "≤", " at most ", "≠", " is not ", "&&", " and ", "||", " or ", "=", " is ", ">", " above ", "<", " below ", "!", " not ",
)

// ConditionLabel returns words for a condition such as "retries < 3".
func ConditionLabel(expression string) string { return operatorWords.Replace(expression) }

// longestQuote is in characters.
const longestQuote = 80

// Quote returns a piece of the source on one line, between backquotes. It shortens a long piece.
func Quote(text string) string {
	text = strings.Join(strings.Fields(text[:min(len(text), 16*longestQuote)]), " ")
	if utf8.RuneCountInString(text) > longestQuote {
		text = string([]rune(text)[:longestQuote-3]) + "..."
	}
	return "`" + strings.ToValidUTF8(text, "") + "`"
}

// Duration spells a length of time as a .fsm file does, in the largest unit that fits. A time-out cannot be shorter
// than a millisecond, so that is the least.
func Duration(d time.Duration) string {
	units := []struct {
		name string
		size time.Duration
	}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second}}
	for _, unit := range units {
		if d > 0 && d%unit.size == 0 {
			return strconv.FormatInt(int64(d/unit.size), 10) + unit.name
		}
	}
	return strconv.FormatInt(max(1, d.Milliseconds()), 10) + "ms"
}

// unitSizes has the ways in which sources spell units of time, without a plural s.
var unitSizes = map[string]time.Duration{
	"ms": time.Millisecond, "msec": time.Millisecond, "millisecond": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour,
}

// longestDuration is well within what a time.Duration holds.
const longestDuration = 200 * 365 * 24 * time.Hour

// ParseDuration reads a number and a unit, such as "1.5s" or "30 minutes".
func ParseDuration(text string) (time.Duration, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	unit := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	unit = strings.TrimSpace(unit)
	size, ok := unitSizes[unit]
	if !ok {
		size, ok = unitSizes[strings.TrimSuffix(unit, "s")]
	}
	length := number * float64(size)
	if err != nil || !ok || length > float64(longestDuration) {
		return 0, false
	}
	return time.Duration(length).Round(time.Microsecond), true
}

// Unindent removes the space at both ends of each line of a comment.
func Unindent(comment string) string {
	lines := strings.Split(strings.TrimSpace(comment), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, "\n")
}
