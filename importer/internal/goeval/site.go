package goeval

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// Site is a piece of a file.
type Site struct {
	file *file
	node ast.Node
}

// Arg is a value, and the expression that gave it. The Site is zero if there is no such expression.
type Arg struct {
	Value Value
	Site  Site
}

// IsZero reports whether the site is nowhere.
func (s Site) IsZero() bool { return s.node == nil }

// Pos returns where the site starts.
func (s Site) Pos() chart.Pos { return s.file.source.At(s.file.offset(s.node.Pos())) }

// Text returns the site's source text.
func (s Site) Text() string {
	start := s.file.offset(s.node.Pos())
	return s.file.source.Text[start:max(start, s.file.offset(s.node.End()))]
}

// IsGlobal reports whether the site is a name that its package declares at the top, or one of another package.
func (s Site) IsGlobal() bool {
	switch n := s.node.(type) {
	case *ast.Ident:
		return s.file.pkg.globals[n.Name] != nil
	case *ast.SelectorExpr:
		return s.file.imports[lastName(n.X)] != ""
	}
	return false
}

// IsFixed reports whether the expression has the same value each time: it is no call, or has only literals for arguments.
func (s Site) IsFixed() bool {
	call, isCall := s.node.(*ast.CallExpr)
	return !isCall || !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		_, isLiteral := arg.(*ast.BasicLit)
		return !isLiteral
	})
}

// Name returns the last name in an expression such as `d.notify` or `limit(3)`, or "".
func (s Site) Name() string { return lastName(s.node) }

func lastName(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Ident:
		return n.Name
	case *ast.SelectorExpr:
		return n.Sel.Name
	case *ast.StarExpr:
		return lastName(n.X)
	case *ast.CallExpr:
		return lastName(n.Fun)
	case *ast.IndexExpr:
		return lastName(n.X)
	case *ast.IndexListExpr:
		return lastName(n.X)
	}
	return ""
}

// Comments hands out the comments of files, each only once.
type Comments map[*ast.CommentGroup]bool

// Take returns the comments directly above the site's first line and at its end, unless they have been taken.
func (taken Comments) Take(s Site) string {
	var texts []string
	for _, group := range s.file.commentsAt(s.Pos().Line()) {
		if !taken[group] {
			taken[group] = true
			texts = append(texts, strings.TrimSpace(group.Text()))
		}
	}
	return strings.Join(texts, "\n")
}

// commentsAt returns the comments that are about a line.
func (f *file) commentsAt(line int) []*ast.CommentGroup {
	if f.comments != nil {
		return f.comments[line]
	}
	f.comments = map[int][]*ast.CommentGroup{}
	for _, group := range f.tree.Comments {
		start := f.offset(group.Pos())
		about := f.source.At(start).Line()
		if before := strings.TrimRight(f.source.Text[:start], " \t"); before == "" || strings.HasSuffix(before, "\n") {
			// The comment stands alone, so it is about the next code.
			after := f.source.Text[f.offset(group.End()):]
			about = f.source.At(len(f.source.Text) - len(strings.TrimLeft(after, " \t\n"))).Line()
		}
		f.comments[about] = append(f.comments[about], group)
	}
	return f.comments[line]
}
