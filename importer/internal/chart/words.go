package chart

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"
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

// ParseDuration reads numbers with units, such as "1.5s", "1,000 ms" or "1 hour 30 minutes".
func ParseDuration(text string) (time.Duration, bool) {
	const digits = "0123456789."
	rest := strings.ToLower(strings.ReplaceAll(strings.TrimSpace(text), ",000", "000"))
	length := 0.0
	for isFirst := true; isFirst || rest != ""; isFirst = false {
		afterNumber := strings.TrimLeft(rest, digits)
		number, err := strconv.ParseFloat(strings.TrimSuffix(rest, afterNumber), 64)
		unitEnd := len(afterNumber)
		if next := strings.IndexAny(afterNumber, digits); next >= 0 {
			unitEnd = next
		}
		unit := strings.TrimSpace(afterNumber[:unitEnd])
		size := cmp.Or(unitSizes[unit], unitSizes[strings.TrimSuffix(unit, "s")])
		length += number * float64(size)
		if err != nil || size == 0 || length > float64(longestDuration) {
			return 0, false
		}
		rest = afterNumber[unitEnd:]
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

// Words splits a Go name: "newTCPLink_fsm" gives new, TCP, Link and fsm.
func Words(name string) (list []string) {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters := []rune(part)
		start := 0
		for i := 1; i < len(letters); i++ {
			isBeforeLower := i+1 < len(letters) && unicode.IsLower(letters[i+1])
			if unicode.IsUpper(letters[i]) && (isBeforeLower || !unicode.IsUpper(letters[i-1])) {
				list = append(list, string(letters[start:i]))
				start = i
			}
		}
		list = append(list, string(letters[start:]))
	}
	return list
}
