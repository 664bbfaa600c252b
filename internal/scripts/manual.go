package scripts

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// Blocks returns the text of a Markdown page's fenced blocks in one language.
func Blocks(page, language string) (blocks []string) {
	fenced := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	page = strings.ReplaceAll(page, "\r\n", "\n")
	for _, match := range fenced.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// block returns a code block of a page below $CHECKOUT. Blocks are numbered from 1 within their language.
func block(ts *testscript.TestScript, page, language, number string) string {
	n, err := strconv.Atoi(number)
	ts.Check(err)
	return Blocks(ts.ReadFile(filepath.Join(ts.Getenv("CHECKOUT"), page)), language)[n-1]
}

var placeholder = regexp.MustCompile(`<<(\S+) (\w+) (\d+)>>`)

// paste replaces each <<PAGE LANGUAGE N>> in some files with that block.
func paste(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		text := placeholder.ReplaceAllStringFunc(ts.ReadFile(file), func(found string) string {
			parts := placeholder.FindStringSubmatch(found)
			return block(ts, parts[1], parts[2], parts[3])
		})
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o666))
	}
}

// synopsis matches the notation of a usage line: brackets, ellipses, and the alternatives after the first.
// Removing it leaves a command that uses every option.
var synopsis = regexp.MustCompile(`[][]|\b\.\.\.|\b\|[a-z|]+`)

// shell takes PAGE N OLD=NEW..., and runs that sh block with those replacements. A synopsis is run with all its options.
// After a `!`, the block must fail.
func shell(ts *testscript.TestScript, mustFail bool, args []string) {
	text := synopsis.ReplaceAllString(block(ts, args[0], "sh", args[1]), "")
	for _, replacement := range args[2:] {
		old, replaced, _ := strings.Cut(replacement, "=")
		if !strings.Contains(text, old) {
			ts.Fatalf("the block has no %q", old)
		}
		text = strings.ReplaceAll(text, old, replaced)
	}
	err := ts.Exec("sh", "-exc", text)
	if !mustFail {
		ts.Check(err)
	} else if err == nil {
		ts.Fatalf("the block succeeded, but should have failed")
	}
}

// edit takes FILE PAGE N, and makes the change that this diff block shows.
// The block has no headers, so its old lines must occur exactly once in the file.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	var before, after strings.Builder
	for line := range strings.Lines(block(ts, args[1], "diff", args[2])) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	text := ts.ReadFile(args[0])
	if n := strings.Count(text, before.String()); n != 1 {
		ts.Fatalf("%s has these lines %d times, not once:\n%s", args[0], n, before.String())
	}
	text = strings.Replace(text, before.String(), after.String(), 1)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}

// printed takes stdout or stderr and then PAGE N, and checks that the last command printed that text block there.
func printed(ts *testscript.TestScript, _ bool, args []string) {
	want := block(ts, args[1], "text", args[2])
	if !strings.Contains(ts.ReadFile(args[0]), want) {
		ts.Fatalf("%s does not contain:\n%s", args[0], want)
	}
}
