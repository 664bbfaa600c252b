package command

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// Reports holds the flags that ask for files about the run.
type Reports struct {
	Timeline string `placeholder:"FILE" help:"Write what each slot did and when, even if the run fails. Open the file at ui.perfetto.dev."`
	Graph    string `placeholder:"FILE" help:"Write the DAG with its times, records and errors as Graphviz DOT, even if the run fails."`
}

// checkPaths finds a wrong path before the run, which may be long.
func (r Reports) checkPaths(inputs []string) error {
	if r.Timeline != "" && filepath.Clean(r.Timeline) == filepath.Clean(r.Graph) {
		return errors.New("--timeline and --graph must name different files")
	}
	return errors.Join(checkReportPath("--timeline", r.Timeline, inputs), checkReportPath("--graph", r.Graph, inputs))
}

func checkReportPath(flag, path string, inputs []string) error {
	switch {
	case path == "":
		return nil
	case isFolder(path) || !isFolder(filepath.Dir(path)):
		return fmt.Errorf("%s must name a file in a folder that exists, not %s", flag, path)
	}
	for _, input := range inputs {
		if isSameFile(path, input) {
			return fmt.Errorf("%s would overwrite the input %s", flag, input)
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// writeFiles makes the files that were asked for. A run that had nothing left to do leaves those of the earlier run alone.
func (r Reports) writeFiles(run *engine.Run) error {
	status := run.Status()
	if status.Replayed {
		return nil
	}
	return errors.Join(writeReport("--timeline", r.Timeline, run.WriteTimeline), writeReport("--graph", r.Graph, status.WriteDOT))
}

func writeReport(flag, path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err == nil {
		err = errors.Join(write(file), file.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}
