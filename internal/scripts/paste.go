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
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(strings.ReplaceAll(page, "\r\n", "\n"), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

var placeholder = regexp.MustCompile(`<<(\S+) (\w+) (\d+)>>`)

// paste replaces each <<PAGE LANGUAGE N>> in some files with that block of a page in $CHECKOUT, counted from 1.
func paste(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		text := placeholder.ReplaceAllStringFunc(ts.ReadFile(file), func(found string) string {
			parts := placeholder.FindStringSubmatch(found)
			n, err := strconv.Atoi(parts[3])
			ts.Check(err)
			return Blocks(ts.ReadFile(filepath.Join(ts.Getenv("CHECKOUT"), parts[1])), parts[2])[n-1]
		})
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o666))
	}
}
