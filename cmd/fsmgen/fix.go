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

// fixed is a file with its undecided pairs written in.
type fixed struct {
	cli.Output
	missing diag.List
	result  *dsl.Result
}

func (c *fixCommand) Run() error {
	var files []fixed
	var due []cli.Output
	var paths []string
	seen := map[string]bool{}
	err := cli.EachFile(c.Paths, func(path string, content []byte) error {
		paths = append(paths, path)
		file, err := fix(path, content)
		if target := cli.RealPath(path); file.missing != nil && !seen[target] {
			seen[target] = true
			files, due = append(files, file), append(due, file.Output)
		}
		return err
	})
	if err == nil {
		cli.RemoveLeftovers(paths)
		err = cli.Rewrite(due)
	}
	if err != nil {
		return err
	}
	for _, file := range files {
		// The events of time-outs are still undecided.
		err = errors.Join(err, file.list(), cli.Reader{HideWarnings: true}.Report(file.Path, file.result.Syntax.Source, file.result.Findings))
	}
	return err
}

func fix(path string, content []byte) (file fixed, err error) {
	before := dsl.Compile(content, dsl.Options{})
	others := slices.DeleteFunc(slices.Clone(before.Findings), func(d *diag.Diagnostic) bool { return d.Code == diag.MissingPair })
	if before.Machine != nil || others.HasErrors() {
		return file, cli.Reader{HideWarnings: true}.Report(path, before.Syntax.Source, others)
	}
	content, err = syntax.Apply(content, format.NewFixer(before.Syntax).RejectAll(before.Findings))
	return fixed{cli.Output{Path: path, Content: content}, before.Findings, dsl.Compile(content, dsl.Options{})}, err
}

// list says where each added line now is.
func (f fixed) list() error {
	var text strings.Builder
	leaves := map[string]diag.Pos{}
	if machine := f.result.Syntax.Machine; machine != nil {
		for stmt := range syntax.Walk(machine) {
			if state, ok := stmt.(*syntax.State); ok && len(state.Body()) > 0 {
				leaves[state.Name.Text] = state.Body()[len(state.Body())-1].Info().Span.Start
			}
		}
	}
	for _, missing := range f.missing {
		if at := leaves[missing.State]; len(missing.Rejectable) > 0 {
			fmt.Fprintf(&text, "%s:%d:%d: state %s: added `reject %s`\n", f.Path, at.Line, at.Column, missing.State, strings.Join(missing.Rejectable, ", "))
		}
	}
	_, err := os.Stdout.WriteString(text.String())
	return err
}
