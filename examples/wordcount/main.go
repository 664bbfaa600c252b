// Command wordcount counts words with a DAG, as Tez's OrderedWordCount does.
package main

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
	"github.com/fsmgen/fsmgen/runtime/model"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

type flags struct {
	Out     string   `required:"" placeholder:"DIR" help:"The folder to make. It must not exist, and appears only on success."`
	State   string   `placeholder:"DIR" help:"Keep a journal and intermediate data here, so that after a crash the same command goes on."`
	Workers int      `default:"${cores}" placeholder:"N" help:"How many tasks work at once (default: ${cores})."`
	Inputs  []string `arg:"" name:"input" sep:"none" help:"Files, or folders to read whole."`
	Trouble trouble  `embed:""`
}

func (f *flags) Validate() error {
	if f.Out == "" {
		return errors.New("--out must name the folder to make")
	}
	if f.State != "" && isWithin(f.State, f.Out) {
		return errors.New("--state cannot be --out, or inside it")
	}
	if f.Workers < 1 {
		return fmt.Errorf("--workers must be at least 1, not %d", f.Workers)
	}
	return f.Trouble.check()
}

func main() {
	var f flags
	kong.Parse(&f,
		kong.Name("wordcount"), kong.Vars{"cores": strconv.Itoa(runtime.GOMAXPROCS(0))},
		kong.Description("Writes word<TAB>count lines to DIR/part-*, highest count first. A word is a run of bytes between ASCII white space."),
		kong.Exit(func(code int) { os.Exit(min(code, 1) * exitUsage) }))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// After the first Ctrl-C, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := f.run(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "wordcount:", err)
		if ended, ok := errors.AsType[*engine.DAGError](err); ok && ended.End == model.Killed {
			os.Exit(exitInterrupted)
		}
		os.Exit(exitFailed)
	}
}

func (f *flags) run(ctx context.Context) error {
	var twins engine.Speculation
	if f.Trouble.Straggle != nil {
		// A vertex of one task has no other to compare it with.
		twins = engine.Speculation{Every: 200 * time.Millisecond, Pause: time.Second, Alone: time.Second}
	}
	job := count.Job{Inputs: f.Inputs, Out: f.Out, State: f.State}
	options := []engine.Option{engine.WithSlots(f.Workers), engine.WithDefaults(engine.Speculate(twins))}
	if f.State == "" {
		return f.count(ctx, job, options)
	}
	return withState(ctx, job, func(more ...engine.Option) error { return f.count(ctx, job, append(options, more...)) })
}

func (f *flags) count(ctx context.Context, job count.Job, options []engine.Option) error {
	run, err := job.DAG(f.Trouble.wrap).Start(ctx, options...)
	if err != nil {
		return err
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		showProgress(os.Stderr, run)
	}
	if err := run.Wait(); err != nil {
		return err
	}
	if _, err := os.Stat(f.Out); err != nil {
		return fmt.Errorf("%w, and its output is gone: %w", errFinishedEarlier, err)
	}
	summarize(os.Stderr, f.Out, run.Status())
	return nil
}

func summarize(w io.Writer, out string, s engine.Status) {
	text := "wrote " + out + "; tasks:"
	if s.Replayed {
		text = "nothing to do: an earlier run " + text
	}
	recovered := 0
	for _, v := range s.Vertices {
		text, recovered = text+fmt.Sprintf(" %s %d", v.Name, v.Tasks), recovered+v.Recovered
	}
	if recovered > 0 {
		text += fmt.Sprintf("; from the journal: %d", recovered)
	}
	if a := s.Attempts; a != (model.Tally{}) {
		text += fmt.Sprintf("; attempts: failed %d, killed %d, twins %d", a.Failed, a.Killed, a.Twins)
	}
	for _, line := range append(s.Diagnostics, text) {
		_, _ = fmt.Fprintln(w, line)
	}
}
