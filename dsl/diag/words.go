package diag

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// longestTypo bounds the quadratic cost of comparing two words.
const longestTypo = 100

// Closest returns the candidate that word is most likely a misspelling of, or "".
func Closest(word string, candidates []string) string {
	if len(word) > longestTypo {
		return ""
	}
	folded := []rune(strings.ToLower(word))
	best := ""
	// A third of the letters may differ, and at least one.
	bestDistance := max(1, len(folded)/3) + 1
	for _, candidate := range candidates {
		gap := utf8.RuneCountInString(candidate) - len(folded)
		if max(gap, -gap) >= bestDistance {
			continue
		}
		other := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(string(folded), other)
		if distance == 2 && swapsNeighbours(folded, []rune(other)) {
			distance = 1
		}
		// A word with nothing left of it is another word, not a typo.
		if distance < bestDistance && distance < len(folded) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// swapsNeighbours reports whether the first difference is two letters in the wrong order.
func swapsNeighbours(a, b []rune) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i]
		}
	}
	return false
}

// Join lists words as a sentence would, and counts those that would make it too long to read.
func Join(words []string, conjunction string) string {
	const most = 12
	if len(words) > most {
		return fmt.Sprintf("%s %s %d more", strings.Join(words[:most-2], ", "), conjunction, len(words)-most+2)
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
