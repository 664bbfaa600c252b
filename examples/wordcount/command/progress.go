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

// showProgress redraws a bar for each vertex until the run is done.
func showProgress(terminal io.Writer, run *engine.Run) {
	frames := time.NewTicker(100 * time.Millisecond)
	defer frames.Stop()
	for up, done := "", false; !done; {
		select {
		case <-frames.C:
		case <-run.Done():
			done = true
		}
		vertices := run.Status().Vertices
		// A line that wrapped would throw out the count of lines to go up, so wrapping is off meanwhile.
		frame := up + "\x1b[?7l"
		for _, v := range vertices {
			frame += "\r" + bar(v) + "\x1b[K\n"
		}
		_, _ = io.WriteString(terminal, frame+"\x1b[?7h")
		up = fmt.Sprintf("\x1b[%dA", len(vertices))
	}
}

func bar(v engine.VertexStatus) string {
	tasks, filled := strconv.Itoa(v.Tasks), int(v.Progress*barWidth)
	if v.Tasks == engine.Deferred {
		tasks = "?"
	}
	return fmt.Sprintf("%-8s [%-*s] %3.0f%% %7s %s", v.Name, barWidth, strings.Repeat("=", filled), 100*v.Progress,
		strconv.Itoa(v.Succeeded)+"/"+tasks, v.State)
}
