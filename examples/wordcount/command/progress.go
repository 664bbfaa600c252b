package command

import (
	"fmt"
	"io"
	"log"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

const barWidth = 24

// The ANSI escape sequences that a screen uses.
const (
	wrapOff         = "\x1b[?7l"
	wrapOn          = "\x1b[?7h"
	eraseRestOfLine = "\x1b[K"
	eraseBelow      = "\x1b[J"
	cursorUp        = "\x1b[%dA" // It takes the number of lines.
)

// screen keeps the bars below the lines that are logged. Its methods are safe on any goroutine.
type screen struct {
	mu       sync.Mutex
	terminal io.Writer
	// backToTop moves the cursor to the first bar. It is empty while there are none.
	backToTop string
}

// drawBars overwrites the last frame.
func (s *screen) drawBars(bars []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Turn wrapping off, so that each bar takes one line even in a narrow terminal.
	frame := s.backToTop + wrapOff
	for _, bar := range bars {
		frame += "\r" + bar + eraseRestOfLine + "\n"
	}
	_, _ = io.WriteString(s.terminal, frame+wrapOn)
	s.backToTop = fmt.Sprintf(cursorUp, len(bars))
}

// Write puts a logged line in place of the bars, which the next frame draws below it.
func (s *screen) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = io.WriteString(s.terminal, s.backToTop+eraseBelow)
	s.backToTop = ""
	return s.terminal.Write(line)
}

// showProgress redraws a bar for each vertex until the run is done.
func showProgress(terminal io.Writer, run *engine.Run) {
	s := &screen{terminal: terminal}
	// The engine's warnings go to slog's default logger, which writes through package log.
	earlierOutput := log.Writer()
	log.SetOutput(s)
	defer log.SetOutput(earlierOutput)
	frames := time.NewTicker(100 * time.Millisecond)
	defer frames.Stop()
	for done := false; !done; {
		select {
		case <-frames.C:
		case <-run.Done():
			done = true
		}
		var bars []string
		for _, v := range run.Status().Vertices {
			bars = append(bars, bar(v))
		}
		s.drawBars(bars)
	}
}

// bar returns the line that shows a vertex's progress.
func bar(v engine.VertexStatus) string {
	tasks := strconv.Itoa(v.Tasks)
	filled := int(v.Progress * barWidth)
	if v.Tasks == engine.Deferred {
		tasks = "?"
	}
	return fmt.Sprintf("%-8s [%-*s] %3.0f%% %7s %s", v.Name, barWidth, strings.Repeat("=", filled), 100*v.Progress,
		strconv.Itoa(v.Succeeded)+"/"+tasks, v.State)
}
