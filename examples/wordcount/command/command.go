// Package command is the part of word count's command line that does not depend on where tasks run.
//
// A program embeds [Flags] in its kong command, passes that to [Main], and calls [Flags.Count] from its Run method
// with its own engine options. With --state, Count keeps a journal, so that the same command can resume an
// unfinished run. [Faults] adds flags that inject failures and delays, to show how the engine deals with them.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/fsmgen/fsmgen/examples/wordcount/count"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/journal"
	"github.com/fsmgen/fsmgen/runtime/model"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

const description = "Writes word<TAB>count lines to DIR/part-*, highest count first. A word is a run of bytes between ASCII white space."

// Flags says what to count, and where to put the result.
type Flags struct {
	Out     string `required:"" placeholder:"DIR" help:"The folder to make. It must not exist, and appears only on success."`
	State   string `placeholder:"DIR" help:"Keep a journal and intermediate data here, so that the same command goes on after a crash, a failure or Ctrl-C."`
	Abandon bool   `help:"Count nothing. Give up the unfinished run in --state, and remove what it has made."`
	Reports
	Inputs []string `arg:"" name:"input" sep:"none" help:"Files, or folders to read whole."`
}

// Validate checks the flags. kong calls it after parsing.
func (f *Flags) Validate() error {
	if f.Out == "" {
		return errors.New("--out must name the folder to make")
	}
	if f.Abandon && f.State == "" {
		return errors.New("--abandon needs --state")
	}
	if f.State != "" && isWithin(f.State, f.Out) {
		return errors.New("--state cannot be --out, or inside it")
	}
	return f.checkPaths(f.Inputs)
}

// Main parses the arguments into grammar, which is a kong command struct. It calls the Run method with a context
// that Ctrl-C cancels, and exits the process if that fails.
func Main[G any](grammar *G) {
	parsed := kong.Parse(grammar,
		kong.Name("wordcount"),
		kong.Description(description),
		kong.Vars{"cores": strconv.Itoa(runtime.GOMAXPROCS(0))},
		kong.Exit(exitAfterParsing),
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// After the first Ctrl-C, stop catching signals, so that a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	parsed.BindTo(ctx, (*context.Context)(nil))
	err := parsed.Run()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "wordcount:", err)
	ended, isDAGError := errors.AsType[*engine.DAGError](err)
	if isDAGError && ended.End == model.Killed && ctx.Err() != nil {
		os.Exit(exitInterrupted)
	}
	os.Exit(exitFailed)
}

// exitAfterParsing is called by kong after --help or a usage error. It replaces kong's own exit code for the latter.
func exitAfterParsing(code int) {
	if code != 0 {
		code = exitUsage
	}
	os.Exit(code)
}

// EagerSpeculation starts a speculative attempt for a slow task after about a second, which is soon enough for a
// demonstration.
var EagerSpeculation = engine.WithDefaults(engine.Speculate(engine.Speculation{
	Every: 200 * time.Millisecond,
	Pause: time.Second,
	Alone: time.Second, // This applies to a vertex with one task, which has no others to be compared with.
}))

// Count runs the job, and reports on standard error.
func (f *Flags) Count(ctx context.Context, faults Faults, options ...engine.Option) error {
	job := count.Job{Inputs: f.Inputs, Out: f.Out, State: f.State}
	g := job.DAG(faults.Wrap)
	if f.State == "" {
		return f.run(ctx, g, options)
	}
	if f.Abandon {
		return abandon(ctx, job, g)
	}
	version, err := inputVersion(ctx, job)
	if err != nil {
		return err
	}
	return withJournal(job, version, func(j *journal.Journal, more ...engine.Option) error {
		if err := checkFirstOutput(j, f.Out); err != nil {
			return err
		}
		return f.run(ctx, g, append(options, more...))
	})
}

// run starts the DAG, shows its progress, waits for it to end, and writes the reports.
func (f *Flags) run(ctx context.Context, g *engine.DAG, options []engine.Option) error {
	if f.Timeline != "" {
		options = append(options, engine.WithTimeline())
	}
	run, err := g.Start(ctx, options...)
	if err != nil {
		return err
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		showProgress(os.Stderr, run)
	}
	runErr := run.Wait()
	reportErr := f.writeFiles(run)
	if runErr != nil {
		return errors.Join(runErr, reportErr)
	}
	if _, err := os.Stat(f.Out); err != nil {
		return fmt.Errorf("%w, and its output is gone: %w", errFinishedEarlier, err)
	}
	summarize(os.Stderr, f.Out, run.Status())
	return reportErr
}

// summarize prints the run's diagnostics, and one line about what it did.
func summarize(w io.Writer, out string, s engine.Status) {
	text := "wrote " + out + "; tasks:"
	if s.Replayed {
		text = "nothing to do: an earlier run " + text
	}
	recovered := 0
	for _, v := range s.Vertices {
		text += fmt.Sprintf(" %s %d", v.Name, v.Tasks)
		recovered += v.Recovered
	}
	if recovered > 0 {
		text += fmt.Sprintf("; from the journal: %d", recovered)
	}
	if a := s.Attempts; a != (model.Tally{}) {
		text += fmt.Sprintf("; attempts: failed %d, killed %d, speculative %d", a.Failed, a.Killed, a.Twins)
	}
	for _, line := range append(s.Diagnostics, text) {
		_, _ = fmt.Fprintln(w, line)
	}
}
