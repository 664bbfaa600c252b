package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/gen"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// This file finds out where the generated files on disk came from. A test driver's marker
// holds the way to its .fsm file. The markers of the Go code and the diagram hold only that file's name.

func head(path string) []byte {
	content, _ := cli.ReadUpTo(path, marker.Head) // What cannot be read has no marker.
	return content
}

// markedSource returns the path that a generated file's marker leads to, or "" if it has no marker.
func markedSource(path string) string {
	source, marked := marker.Source(head(path))
	if !marked {
		return ""
	}
	return filepath.Join(cli.RealPath(filepath.Dir(path)), source)
}

func isGenerated(path string) bool { return markedSource(path) != "" }

// isOrphan reports whether path is a test driver whose .fsm file is gone.
func isOrphan(path string) bool {
	source := markedSource(path)
	if source == "" {
		return false
	}
	_, err := os.Stat(source)
	return errors.Is(err, fs.ErrNotExist)
}

// orphanedStems returns NAME for each test driver in dir whose NAME.fsm is gone.
func orphanedStems(dir string) []string {
	var stems []string
	entries, _ := os.ReadDir(dir) // A folder that is not there has none.
	for _, entry := range entries {
		stem, isDriver := strings.CutSuffix(entry.Name(), gen.DriverSuffix)
		if isDriver && isOrphan(filepath.Join(dir, entry.Name())) {
			stems = append(stems, stem)
		}
	}
	return stems
}

// generatedMachine returns the name of the machine that was generated into home, or "".
func generatedMachine(home, stem string) string {
	return marker.Machine(head(filepath.Join(home, stem+gen.MachineSuffix)))
}

// findDriver returns the test driver of the Go code that was generated into home, or "".
// It looks in tests, then in home, and only then in the rest of the module.
func findDriver(home, tests, stem string) string {
	name := stem + gen.DriverSuffix
	root, homeImport := findModule(cli.RealPath(home))
	importsHome := func(path string) bool {
		return isGenerated(path) && bytes.Contains(head(path), []byte(strconv.Quote(homeImport)))
	}
	switch {
	case root != "" && importsHome(filepath.Join(tests, name)):
		return filepath.Join(tests, name)
	case isGenerated(filepath.Join(home, name)):
		return filepath.Join(home, name)
	case root == "":
		return ""
	}
	found := ""
	// A folder that cannot be read is passed over.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case path == root:
		case entry.IsDir() && cli.IsPassedOver(entry):
			return fs.SkipDir
		case entry.Name() == name && importsHome(path):
			found = path
			return fs.SkipAll
		}
		return nil
	})
	return found
}
