package docs

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/internal/scripts"
)

func TestRecipesQuoteTheBillingExample(t *testing.T) {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var source string
	for _, pattern := range []string{"*.go", "subscription/*.go", "subscription/*.fsm"} {
		paths, err := filepath.Glob("../examples/billing/" + pattern)
		require.NoError(t, err)
		for _, path := range paths {
			source += oneLine(read(t, path))
		}
	}
	for _, language := range []string{"go", "text"} {
		blocks := scripts.Blocks(read(t, "recipes.md"), language)
		require.NotEmpty(t, blocks)
		for _, block := range blocks {
			assert.True(t, strings.Contains(source, oneLine(block)), "examples/billing does not have:\n%s", block)
		}
	}
}
