package plan

import (
	"path"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

const (
	sqlstorePath = "github.com/fsmgen/fsmgen/runtime/sqlstore"
	sqlitePath   = "modernc.org/sqlite"
)

// Store is the part of a first test table that sets up a database for the hooks.
type Store struct {
	// Build and Fixture name the two functions that the file declares beside its test.
	Build, Fixture string
	// These are what the file calls the packages that it needs for the database.
	SQL, Filepath, Sqlstore, Storetest string
	// These say which optional parts of a sqlstore.Table the machine needs.
	HasDeadline, HasMemory, HasJobs bool
}

// NewStoredCases is NewCases for hooks that run in the transaction of a store.
func NewStoredCases(m *machine.Machine, home, pkg *goname.Package, handler string) *Cases {
	n := newNamer(m, home, pkg)
	features := m.Features()
	hasTimeouts := slices.ContainsFunc(m.Scopes(), func(s *machine.State) bool { return len(s.Timeouts) > 0 })
	store := &Store{
		Build:       n.freeName("build" + goname.Camel(m.Name)),
		Fixture:     n.freeName("open" + goname.Camel(m.Name) + "Rows"),
		SQL:         n.use("database/sql"),
		Filepath:    n.use("path/filepath"),
		Sqlstore:    n.use(sqlstorePath),
		Storetest:   n.use(sqlstorePath + "/storetest"),
		HasDeadline: hasTimeouts || features.Jobs,
		HasMemory:   features.History || features.Defer || features.Jobs,
		HasJobs:     features.Jobs,
	}
	p := &Cases{Handler: handler, Rows: testRows(m, n), Store: store}
	if _, imported := n.used[sqlitePath]; !imported {
		n.used[sqlitePath] = Import{Name: "_", Path: sqlitePath, Aliased: true}
	}
	p.File = n.file()
	return p
}

// use makes the file import a package, and returns what the file calls it.
func (n *namer) use(importPath string) string {
	n.nameImport(&machine.Import{Name: path.Base(importPath), Path: importPath})
	n.used[importPath] = n.imports[importPath]
	return n.imports[importPath].Name
}

// freeName returns a name for a new function, which is the given one unless that is in use.
func (n *namer) freeName(name string) string {
	for n.taken[name] {
		name += "ForCases"
	}
	n.taken[name] = true
	return name
}
