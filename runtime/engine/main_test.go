package engine_test

import (
	"log/slog"
	"testing"
)

// TestMain silences the warnings about retries, which these tests cause by the thousand.
func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}
