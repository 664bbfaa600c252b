package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// randomBody nests the leaves at random, and returns the body of their parent.
func randomBody(r *rand.Rand, name string, isParallel bool, leaves []string) string {
	var body, first string
	for len(leaves) > 0 {
		n := 1 + r.IntN(min(3, max(1, len(leaves)-1)))
		child := leaves[0]
		text := "state " + child
		if n > 1 {
			child = name + leaves[0]
			text = randomParent(r, "state", child, leaves[:n], "")
		}
		if first == "" {
			first = child
		}
		body += text + "\n"
		leaves = leaves[n:]
	}
	if isParallel {
		return body
	}
	return "initial " + first + "\n" + body
}

func randomParent(r *rand.Rand, keyword, name string, leaves []string, rules string) string {
	isParallel := r.IntN(3) == 0
	if isParallel {
		keyword = "parallel " + keyword
	}
	return fmt.Sprintf("%s %s {\n%s%s}", keyword, name, rules, randomBody(r, name, isParallel, leaves))
}

// wholeStates lists every set of leaves that can be active inside s. The leaves' names are single letters.
func wholeStates(s *machine.State) []string {
	if s.IsLeaf() {
		return []string{s.Name}
	}
	all := wholeStates(s.Children[0])
	for _, child := range s.Children[1:] {
		if !s.Parallel {
			all = append(all, wholeStates(child)...)
			continue
		}
		var product []string
		for _, a := range all {
			for _, b := range wholeStates(child) {
				product = append(product, string(slices.Sorted(slices.Values([]rune(a+b)))))
			}
		}
		all = product
	}
	return all
}

func TestStoredStatesAreReportedExactlyIfOneIsNoLongerWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draw := func(letters string) string {
		return randomParent(r, "machine", "M", strings.Split(letters, ""), "event Go; ignore Go\n")
	}
	verdicts := map[bool]int{}
	for i := range 2000 {
		old := draw("ABCDE")
		updated := draw([]string{"ABCDE", "ABCDEF", "BAFCED"}[i%3])
		whole := wholeStates(compile(t, updated).Root)
		isBroken := slices.ContainsFunc(wholeStates(compile(t, old).Root), func(s string) bool { return !slices.Contains(whole, s) })
		isReported := slices.ContainsFunc(changes(t, old, updated), func(line string) bool { return strings.HasPrefix(line, "breaking: a stored state") })
		require.Equal(t, isBroken, isReported, "%s\n%s", old, updated)
		verdicts[isBroken]++
	}
	require.Greater(t, min(verdicts[true], verdicts[false]), 100)
}
