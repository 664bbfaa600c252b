package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/gen/sequence"
	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

// isFailure reports whether the input is a failure that the simulator has saved, and not a machine.
func (c *command) isFailure() bool {
	info, err := os.Stat(c.Path)
	isFolder := err == nil && info.IsDir()
	return strings.EqualFold(filepath.Ext(c.Path), ".json") && !isFolder
}

// drawFailure writes a saved failure as a sequence diagram.
func (c *command) drawFailure() error {
	extension := strings.ToLower(filepath.Ext(c.Out))
	if extension != ".html" && extension != ".mmd" {
		return fmt.Errorf("cannot draw a failure as %s: end it in .html or .mmd", c.Out)
	}
	if c.HideEvent != nil || c.HideState != nil || c.HideHooks || c.Focus != "" || c.Coverage != nil || c.Format != "text" {
		return errors.New("--hide-event, --hide-state, --hide-hooks, --focus, --coverage and --format are only for machines, not for a saved failure")
	}
	saved, err := os.ReadFile(c.Path)
	if err != nil {
		return err
	}
	s, err := story.Parse(saved)
	if err != nil {
		return fmt.Errorf("cannot draw %s: %w", c.Path, err)
	}

	var content []byte
	if extension == ".mmd" {
		content = sequence.Mermaid(s, filepath.Base(c.Path))
	} else {
		content, err = sequence.HTML(s, filepath.Base(c.Path))
	}
	if err != nil {
		return err
	}
	return cli.Write([]cli.Output{{Path: c.Out, Content: content}})
}
