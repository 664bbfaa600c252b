package sim

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// failuresVariable names the folder in which Run and Prove save a failure.
const failuresVariable = "FSMGEN_SIM_FAILURES"

// saveIfAsked saves the failure if the environment names a folder for it.
// It returns the last line of the test's message, which says how to get a page of the failure.
func (f *Failure) saveIfAsked(t T) string {
	folder := os.Getenv(failuresVariable)
	if folder == "" {
		return "to see it as a diagram, set " + failuresVariable + " to a folder, and give fsmdraw the file that is saved there"
	}
	var test string
	if named, ok := t.(interface{ Name() string }); ok {
		test = named.Name()
	}
	path, err := f.save(folder, test)
	if err != nil {
		return fmt.Sprintf("it could not be saved in %s: %v", failuresVariable, err)
	}
	page := strings.TrimSuffix(path, ".json") + ".html"
	return fmt.Sprintf("draw it with fsmdraw -o %s %s", quoteForShell(page), quoteForShell(path))
}

// save writes a test's file. It returns an absolute path, since go test runs each package in its own folder.
func (f *Failure) save(folder, test string) (path string, err error) {
	s := f.story()
	s.Test = test
	content, err := json.MarshalIndent(s, "", "\t")
	if err != nil {
		return "", err
	}
	name := fileNameOf(test)
	if filepath.IsAbs(folder) {
		// All packages share this folder, and two of them may have tests of the same name.
		packageFolder, _ := os.Getwd() // Without it, the name is only less sure to be unique.
		name = fmt.Sprintf("%08x-%s", crc32.ChecksumIEEE([]byte(packageFolder)), name)
	}
	path, err = filepath.Abs(filepath.Join(folder, name))
	if err != nil {
		return "", err
	}
	err = os.MkdirAll(folder, 0o777)
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, append(content, '\n'), 0o666)
}

// longestStem keeps a file's name, and those that fsmdraw derives from it, within the usual limit of 255 bytes.
const longestStem = 150

var (
	unsafeInFileName = regexp.MustCompile(`[^\pL\pM\pN_.-]`)
	safeInShell      = regexp.MustCompile(`^[\pL\pM\pN_./:-]+$`)
)

// fileNameOf returns a test's name as that of a file, with a dot for each slash of a subtest.
// If more has to change, a checksum keeps similar names apart.
func fileNameOf(test string) string {
	if test == "" {
		return "failure.json"
	}
	dotted := strings.ReplaceAll(test, "/", ".")
	stem := unsafeInFileName.ReplaceAllString(dotted, "_")
	if len(stem) > longestStem {
		stem = strings.ToValidUTF8(stem[:longestStem], "")
	}
	if stem != dotted {
		stem += fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(test)))
	}
	return stem + ".json"
}

func quoteForShell(path string) string {
	switch {
	case safeInShell.MatchString(path):
		return path
	case filepath.Separator == '\\':
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
