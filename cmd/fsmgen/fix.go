package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sort"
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
	return `It adds a reject line for the events that a state leaves undecided. It also replaces a target that names
its own state, where it matters whether that state is entered again, with one that does not enter it again.

It lists each change. Read them: where an event is harmless, change reject to ignore, and where it should
do something, give it an arc. Where a state should start afresh, change its new target to reenter.
If any file has another kind of error, no file is written.

Example:

    fsmgen fix order.fsm`
}

// fixedFile is a .fsm file whose undecided pairs and ambiguous self-targets have been mended.
type fixedFile struct {
	cli.Output
	// before and after are the file compiled without and with the fix. They are nil if the file needs no fix.
	before, after *dsl.Result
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
		if file.before != nil && !seen[target] {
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
		listErr := file.listChanges()
		// Errors can remain, because a state may not reject the event of its own time-out or job.
		remaining := cli.Reader{HideWarnings: true}.Report(file.Path, file.after.Syntax.Source, file.after.Findings)
		err = errors.Join(err, listErr, remaining)
	}
	return err
}

// fix mends a file's undecided pairs and self-targets. If the file has any other kind of error, it reports that
// instead.
func fix(path string, content []byte) (file fixedFile, err error) {
	before := dsl.Compile(content, dsl.Options{})
	others := slices.DeleteFunc(slices.Clone(before.Findings), format.CanMend)
	if before.Machine != nil || others.HasErrors() {
		return file, cli.Reader{HideWarnings: true}.Report(path, before.Syntax.Source, others)
	}
	content, err = syntax.Apply(content, format.NewFixer(before.Syntax).MendAll(before.Findings))
	return fixedFile{
		Output: cli.Output{Path: path, Content: content},
		before: before,
		after:  dsl.Compile(content, dsl.Options{}),
	}, err
}

// listChanges prints each change, with the position in the new text of the rule that was added or changed.
func (f fixedFile) listChanges() error {
	var text strings.Builder
	before := statesAndArcs(f.before.Syntax)
	after := statesAndArcs(f.after.Syntax)
	if len(after) != len(before) {
		after = before // The fix has taken the file past a limit, which is reported next.
	}
	for _, found := range f.before.Findings {
		// The finding is in the last of these statements that starts before it.
		i := sort.Search(len(before), func(i int) bool { return before[i].Info().Span.Start.Offset > found.Span.Start.Offset }) - 1
		switch {
		case found.Code == diag.SelfTarget:
			at := after[i].Info().Span.Start
			fmt.Fprintf(&text, "%s:%d:%d: state %s: replaced the target `%[4]s` with `%s`\n", f.Path, at.Line, at.Column, found.State, found.Replacement)
		case found.Code == diag.MissingPair && len(found.Rejectable) > 0:
			at := lastRuleStart(after[i])
			fmt.Fprintf(&text, "%s:%d:%d: %s %s: added `reject %s`\n", f.Path, at.Line, at.Column, kindOf(after[i]), found.State, strings.Join(found.Rejectable, ", "))
		}
	}
	_, err := os.Stdout.WriteString(text.String())
	return err
}

// statesAndArcs returns the machine, its states and their arcs, in order. A fix neither adds nor removes any of them.
func statesAndArcs(file *syntax.File) (stmts []syntax.Stmt) {
	for stmt := range syntax.Walk(file.Stmts()...) {
		switch stmt.(type) {
		case *syntax.Machine, *syntax.State, *syntax.On, *syntax.Always:
			stmts = append(stmts, stmt)
		}
	}
	return stmts
}

// lastRuleStart returns where the added rule is, which is the last statement of its state.
func lastRuleStart(state syntax.Stmt) diag.Pos {
	body := state.Info().Body()
	if len(body) == 0 {
		return state.Info().Span.Start
	}
	return body[len(body)-1].Info().Span.Start
}

func kindOf(state syntax.Stmt) syntax.NameKind {
	if _, isMachine := state.(*syntax.Machine); isMachine {
		return syntax.MachineName
	}
	return syntax.StateName
}
