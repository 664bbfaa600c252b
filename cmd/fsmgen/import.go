package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer"
)

type importCommand struct {
	Out   string   `help:"The folder for the .fsm files." short:"o" placeholder:"DIR" default:"."`
	Paths []string `arg:"" name:"file" help:"Files that hold machines."`
}

func (*importCommand) Help() string {
	return `It writes one .fsm file for each machine that it finds, and never overwrites a file. The extension tells the format:

    .go               looplab/fsm or qmuntal/stateless; the code is read, and never run
    .scxml            SCXML
    .json             XState, version 4 or 5
    .mmd .md .rst     Mermaid state diagrams
    .puml             PlantUML state diagrams

Whatever cannot be carried over is a warning, and a TODO comment in the result. The exit code is 0 if a file was written.

Example:

    fsmgen import --out order internal/order/state.go`
}

// importedFile is a machine, and the path that it is to have.
type importedFile struct {
	importer.Machine
	path string
}

func (c *importCommand) Run() error {
	var written []importedFile
	var failures []error
	hasFindings := false
	im := importer.New()
	isSeen := map[string]bool{}
	for _, path := range c.Paths {
		target := cli.RealPath(path)
		if isSeen[target] {
			continue
		}
		isSeen[target] = true
		files, err := c.importFile(im, path)
		written = append(written, files...)
		if errors.Is(err, cli.ErrFindings) {
			hasFindings = true
		} else if err != nil {
			failures = append(failures, err)
		}
	}
	switch {
	case written != nil:
		for _, err := range failures {
			fmt.Fprintf(os.Stderr, "fsmgen: %v\n", err)
		}
		return summarize(written)
	case hasFindings && failures == nil:
		return cli.ErrFindings
	}
	return errors.Join(failures...)
}

// importFile writes the machines of one file, and prints its findings. If it fails, it writes none of them.
func (c *importCommand) importFile(im *importer.Importer, path string) ([]importedFile, error) {
	content, err := cli.ReadUpTo(path, syntax.MaxFileSize+1)
	if err != nil {
		return nil, err
	}
	result := im.Import(importer.File{Path: path, Content: content}, goPackagesAround(path))
	var files []importedFile
	var outputs []cli.Output
	for _, m := range result.Machines {
		target := filepath.Join(c.Out, m.FileName)
		refuse := func() error {
			return fmt.Errorf("will not overwrite %s with the machine of %s; move it away, or choose another folder with --out", target, path)
		}
		if _, err := os.Lstat(target); err == nil {
			return nil, refuse()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		files = append(files, importedFile{m, target})
		outputs = append(outputs, cli.Output{Path: target, Content: m.Text, MayReplace: refuse})
	}
	for _, report := range result.Reports {
		if err := (cli.Reader{}).Report(report.Path, report.Text, report.Findings); err != nil {
			return nil, err
		}
	}
	if err := cli.Write(outputs); err != nil {
		return nil, err
	}
	return files, nil
}

// summarize lists the files that were written, and says what to do next.
func summarize(files []importedFile) error {
	var text strings.Builder
	example := files[0]
	for _, file := range files {
		fmt.Fprintf(&text, "wrote %s: machine %s, with %s", file.path, file.Name, counted(file.Undecided, "undecided pair"))
		if file.CheckWarnings > 0 {
			fmt.Fprintf(&text, " and %s from `fsmgen check`", counted(file.CheckWarnings, "warning"))
		}
		text.WriteString("\n")
		if example.Undecided == 0 && file.Undecided > 0 {
			example = file
		}
	}
	if example.Undecided > 0 {
		text.WriteString("An `otherwise` gives each undecided pair the meaning that it had. To list them:\n")
		fmt.Fprintf(&text, "    fsmgen check --strict %s\n", shellWord(example.path))
	}
	picture := strings.TrimSuffix(example.path, ".fsm") + ".svg"
	fmt.Fprintf(&text, "To draw a picture:\n    fsmdraw -o %s %s\n", shellWord(picture), shellWord(example.path))
	_, err := os.Stdout.WriteString(text.String())
	return err
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// shellWord quotes a path if a shell would not take it as it is.
func shellWord(path string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/"+string(filepath.Separator), r)
	}
	if !strings.ContainsFunc(path, isSpecial) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
