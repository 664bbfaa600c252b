package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

type fixCommand struct {
	Paths []string `arg:"" name:"file" help:".fsm files, or folders to search."`
}

func (*fixCommand) Help() string {
	return `It lists each line that it adds. Read them: where an event is harmless, change reject to ignore, and
where it should do something, give it an arc. If any file has another kind of error, no file is written.

Example:

    fsmgen fix order.fsm`
}

// fixedFile is a .fsm file with reject lines added for its undecided pairs.
type fixedFile struct {
	cli.Output
	// missing holds the findings from before the fix. It is nil if the file needs no fix.
	missing diag.List
	// result is the file compiled after the fix.
	result *dsl.Result
}

func (c *fixCommand) Run() error {
	var files []fixedFile
	var outputs []cli.Output
	var paths []string
	seen := map[string]bool{} // Several links may lead to one file.
	err := cli.EachFile(c.Paths, func(path string, content []byte) error {
		paths = append(paths, path)
		file, err := fix(path, content)
		target := cli.RealPath(path)
		if file.missing != nil && !seen[target] {
			seen[target] = true
			files = append(files, file)
			outputs = append(outputs, file.Output)
		}
		return err
	})
	if err != nil {
		return err
	}
	cli.RemoveTempFiles(paths)
	if err := cli.Rewrite(outputs); err != nil {
		return err
	}
	for _, file := range files {
		listErr := file.listAddedLines()
		// Errors can remain, because a state may not reject the event of its own time-out.
		remaining := cli.Reader{HideWarnings: true}.Report(file.Path, file.result.Syntax.Source, file.result.Findings)
		err = errors.Join(err, listErr, remaining)
	}
	return err
}

// fix adds reject lines for a file's undecided pairs. If the file has any other kind of error, it reports that
// instead.
func fix(path string, content []byte) (file fixedFile, err error) {
	before := dsl.Compile(content, dsl.Options{})
	others := slices.DeleteFunc(slices.Clone(before.Findings), func(d *diag.Diagnostic) bool { return d.Code == diag.MissingPair })
	if before.Machine != nil || others.HasErrors() {
		return file, cli.Reader{HideWarnings: true}.Report(path, before.Syntax.Source, others)
	}
	edits := format.NewFixer(before.Syntax).RejectAll(before.Findings)
	content, err = syntax.Apply(content, edits)
	return fixedFile{
		Output:  cli.Output{Path: path, Content: content},
		missing: before.Findings,
		result:  dsl.Compile(content, dsl.Options{}),
	}, err
}

// listAddedLines prints the position and text of each added line, which is the last statement of its state.
func (f fixedFile) listAddedLines() error {
	var text strings.Builder
	lastStatement := map[string]diag.Pos{}
	if machine := f.result.Syntax.Machine; machine != nil {
		for stmt := range syntax.Walk(machine) {
			if state, ok := stmt.(*syntax.State); ok && len(state.Body()) > 0 {
				lastStatement[state.Name.Text] = state.Body()[len(state.Body())-1].Info().Span.Start
			}
		}
	}
	for _, missing := range f.missing {
		if len(missing.Rejectable) > 0 {
			at := lastStatement[missing.State]
			fmt.Fprintf(&text, "%s:%d:%d: state %s: added `reject %s`\n", f.Path, at.Line, at.Column, missing.State, strings.Join(missing.Rejectable, ", "))
		}
	}
	_, err := os.Stdout.WriteString(text.String())
	return err
}
