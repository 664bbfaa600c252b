package command

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

const barWidth = 24

// The ANSI escape sequences that showProgress uses.
const (
	wrapOff         = "\x1b[?7l"
	wrapOn          = "\x1b[?7h"
	eraseRestOfLine = "\x1b[K"
	cursorUp        = "\x1b[%dA" // It takes the number of lines.
)

// showProgress redraws a bar for each vertex until the run is done.
func showProgress(terminal io.Writer, run *engine.Run) {
	frames := time.NewTicker(100 * time.Millisecond)
	defer frames.Stop()
	backToTop := "" // The first frame has no earlier one to overwrite.
	for done := false; !done; {
		select {
		case <-frames.C:
		case <-run.Done():
			done = true
		}
		vertices := run.Status().Vertices
		// Turn wrapping off, so that each bar takes one line even in a narrow terminal.
		frame := backToTop + wrapOff
		for _, v := range vertices {
			frame += "\r" + bar(v) + eraseRestOfLine + "\n"
		}
		_, _ = io.WriteString(terminal, frame+wrapOn)
		backToTop = fmt.Sprintf(cursorUp, len(vertices))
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
