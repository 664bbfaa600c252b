package schema

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// typeProblems says why a live column's type cannot do its work. Each problem continues the phrase "the column, which".
func typeProblems(want column, live *liveColumn, words *syntax) []string {
	if live.class == classAny && want.role != roleSequence && want.role != roleRowKey {
		return nil
	}
	switch want.role {
	case roleKey:
		isNumber := want.keyKind == keyInteger || want.keyKind == keyUnsigned
		return unless(!words.numbersMissTextIndex || !isNumber || live.class != classText, "is text, so its index cannot find a key of an integer type; use a string in Go")
	case roleState:
		return stateProblems(want, live)
	case roleRowKey:
		return rowKeyProblems(want.original, live)
	case roleTime:
		if words.timeClass == classTimestamp {
			return unless(live.class == classTimestamp, "must be a timestamp with time zone")
		}
		return unless(live.class == classInteger && live.highest >= math.MaxInt64, "must be a 64-bit integer, for Unix milliseconds")
	case roleCount:
		return unless(live.class == classInteger && live.highest >= math.MaxInt32, "must be an integer of at least 32 bits")
	case roleSequence:
		return unless(live.isSequence, "must be a number that the database generates and never uses twice")
	}
	return textProblems(want, live)
}

func unless(ok bool, problem string) []string {
	if ok {
		return nil
	}
	return []string{problem}
}

func textProblems(want column, live *liveColumn) []string {
	if want.role == roleDocument && live.class == classJSON {
		return nil
	}
	if live.class != classText {
		return []string{"must be text"}
	}
	// The name of a table does not end in a space.
	mustBeExact := want.role == roleEventID || want.role == roleMachine && !live.onlyPads
	return slices.Concat(
		unless(live.width >= want.width, fmt.Sprintf("is too short for %d characters", want.width)),
		characterProblems(want, live),
		unless(!mustBeExact || live.looseness == "", "must compare exactly, without ignoring case or spaces at the end"))
}

func characterProblems(want column, live *liveColumn) []string {
	return unless(live.highestRune >= want.highestRune, "has a character set that lacks some characters; use utf8mb4")
}

// stateProblems names the longest state that does not fit, since a column that is widened for it fits the others too.
func stateProblems(want column, live *liveColumn) []string {
	misfits := slices.DeleteFunc(slices.Clone(want.values), live.holds)
	if len(misfits) == 0 {
		return characterProblems(want, live)
	}
	longest := slices.MaxFunc(misfits, func(a, b string) int { return len(a) - len(b) })
	problem := fmt.Sprintf("cannot hold the state %q", longest)
	if len(misfits) > 1 {
		problem += fmt.Sprintf(" or %d more", len(misfits)-1)
	}
	return []string{problem}
}

// holds reports whether the column can store a name, and give it back unchanged.
func (c *liveColumn) holds(name string) bool {
	switch c.class {
	case classText:
		if c.widthInBytes {
			return int64(len(name)) <= c.width
		}
		return int64(utf8.RuneCountInString(name)) <= c.width
	case classEnum:
		return slices.Contains(c.labels, name)
	case classInteger:
		n, err := strconv.ParseInt(name, 10, 64)
		return err == nil && strconv.FormatInt(n, 10) == name && n >= c.lowest && (n < 0 || uint64(n) <= c.highest)
	}
	return false
}

// rowKeyProblems checks that a copy of a key column holds every key, and tells apart exactly the keys that the original does.
func rowKeyProblems(original, live *liveColumn) []string {
	if original == nil {
		return nil
	}
	fits := false
	switch {
	case original.class == classAny || live.class == classAny:
		fits = true
	case original.class != live.class:
	case live.class == classInteger:
		// Keys of a signed type are in practice positive, and those of an unsigned one below 2^63.
		fits = live.highest >= min(original.highest, math.MaxInt64)
	case live.class == classText:
		fits = live.width >= original.width && live.highestRune >= original.highestRune
	default:
		fits = live.baseType == original.baseType
	}
	alike := live.looseness == original.looseness || live.loosenessUnknown || original.loosenessUnknown
	return unless(fits && alike, "must have the type of the key, "+original.sqlType)
}
