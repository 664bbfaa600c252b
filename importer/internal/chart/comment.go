package chart

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// Comment is the text above a part of the result.
type Comment struct {
	// docs are the source's own comments.
	docs     []string
	Warnings []*Finding
}

// Doc returns the source's own comments.
func (c *Comment) Doc() string { return strings.Join(c.docs, "\n") }

// AddDoc appends lines to the comment.
func (c *Comment) AddDoc(text string) {
	if text = strings.TrimSpace(text); text != "" {
		c.docs = append(c.docs, text)
	}
}

// Warn adds a warning about a place in the source.
func (c *Comment) Warn(code diag.Code, at Pos, format string, args ...any) {
	c.Warnings = append(c.Warnings, Errorf(code, at, format, args...))
}

// Absorb appends the comment of a part that will not be printed.
func (c *Comment) Absorb(other Comment) {
	c.docs = append(c.docs, other.docs...)
	c.Warnings = append(c.Warnings, other.Warnings...)
}

// Copy returns a comment that can be added to without changing c.
func (c *Comment) Copy() *Comment {
	return &Comment{docs: slices.Clip(c.docs), Warnings: slices.Clip(c.Warnings)}
}

// IsEmpty reports whether there is nothing to print.
func (c *Comment) IsEmpty() bool { return c.docs == nil && c.Warnings == nil }
