package plan

import (
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// internalPrefix starts every unexported name that generated code declares at package level.
const internalPrefix = "fsm"

// internalNames are the unexported names that templates declare, as spelled in the machine's own package.
var internalNames = strings.Fields(`
	fsmLastState fsmLastKind fsmStateNames fsmEventNames fsmFinal fsmInternal fsmParams
	fsmTable fsmCell fsmBranches fsmNumbered
	fsmAction fsmActions fsmReject fsmIgnore fsmMove fsmCross
	fsmFlags fsmObserved fsmRaised fsmDraining fsmUntimed fsmRaiseLimit fsmPanicLimit
	fsmRejections fsmRejection
	fsmTimer fsmTimeouts fsmInnermost fsmDurationRetrier
	fsmParents fsmParentState fsmTargetOf fsmReentries fsmReentryDepth
	fsmSplitObject fsmCut fsmClosingQuote fsmTrim fsmIsEnclosed fsmIsVerbatim fsmUnquote fsmAppendBasic fsmReadBasic
	fsmAppendParam fsmReadParam fsmShape fsmShapeField fsmShapes fsmShapeOf fsmInspectType fsmShapeOfStruct fsmIsBasic
	fsmEncodeChecked fsmDecodeChecked fsmIsUnicode fsmRepeatsKey fsmFits fsmFitsQuoted fsmMember
	fsmComparison fsmAddresses fsmAccessible fsmOwnEqual
	fsmRefusing fsmUnready fsmUnstarted fsmUnsettled fsmAlwaysDue fsmHolding fsmJobless fsmDeferLimit
	fsmReasons fsmSnapshot fsmSavedJob fsmJoinErrors fsmInitial
	fsmNode fsmNodes fsmOutside fsmRoot fsmMaxActive fsmSources fsmRemembered
	fsmRegion fsmRegions fsmTop fsmAsked fsmParseLeaves
	fsmRule fsmRules fsmRuleNumber fsmSeveral fsmStarting fsmTaken fsmTexts fsmGuards fsmHookNames fsmOutcomeName
	fsmUndecided fsmRejectOtherwise fsmDefer fsmChoose fsmWork fsmLeaving fsmEntering fsmTiming
	fsmRun fsmJobList fsmJoint fsmSole fsmForesight
	fsmArcKey fsmSaveCoverage fsmStillTimers fsmRowFor fsmStateCode fsmEventCode
	fsmKeyFor fsmStillJobs fsmArcIndex fsmActiveIn fsmRowCode fsmSuggestions fsmFixture fsmStepRunner
`)

// Placeholders lists the package-level names that templates may use, as spelled in the machine's own package.
func Placeholders() []string { return slices.Concat(goname.FixedNames(), internalNames) }

// StandardPackages maps the name of each package that generated code may use to its path.
var StandardPackages = map[string]string{
	"atomic":   "sync/atomic",
	"bytes":    "bytes",
	"cmp":      "cmp",
	"context":  "context",
	"driver":   "database/sql/driver",
	"encoding": "encoding",
	"errors":   "errors",
	"fmt":      "fmt",
	"json":     "encoding/json",
	"os":       "os",
	"reflect":  "reflect",
	"sha256":   "crypto/sha256",
	"slices":   "slices",
	"slog":     "log/slog",
	"strconv":  "strconv",
	"strings":  "strings",
	"sync":     "sync",
	"testing":  "testing",
	"time":     "time",
	"utf8":     "unicode/utf8",
}

// functionLocals are the names that the functions around a payload's parameters use. No parameter or import may hide them.
var functionLocals = strings.Fields("ctx ev false h nil ok t true")

// driverLocals are the variables of the test driver. They would hide the machine's package if it had one of these names.
var driverLocals = strings.Fields(`
	arc arcs build built c cases covered ctx db err ev fields file fireErr fits fixture from generatedFrom guard hash i index isOwn key kind
	leaf line lines m missing name named outcome passed path ran refused result row rows runStep source sources
	state step stopped suggestion t taken text tookArc want
`)

// Import is one line of a file's import block.
type Import struct {
	// Name is what the file calls the package.
	Name string
	Path string
	// Aliased is set if the import line must give Name.
	Aliased bool
}

// Var is a parameter or a struct field.
type Var struct{ Name, Type string }

// namer spells a machine's names and types as one file must, and records the imports that this takes.
type namer struct {
	// Names spells the names as they are declared in the machine's package. Pass them through qualify.
	goname.Names
	// local spells the names that the file's own package declares, such as those of the test driver.
	local goname.Names

	machineName string
	// home is the machine's package, and pkg the file's. They are often the same.
	home, pkg *goname.Package

	claimed map[string]bool
	// imports has every package that the file could use, and used those that it does. Both are keyed by path.
	imports, used map[string]Import
	// taken has the names that no further import may have.
	taken map[string]bool
}

func newNamer(m *machine.Machine, home, pkg *goname.Package) *namer {
	n := &namer{
		Names:       goname.In(home.Name, m.Name),
		local:       goname.In(pkg.Name, m.Name),
		machineName: m.Name,
		home:        home,
		pkg:         pkg,
		claimed:     map[string]bool{},
		imports:     map[string]Import{},
		used:        map[string]Import{},
	}
	for _, claim := range n.Claims(m) {
		n.claimed[claim.Name] = true
	}
	n.nameImports(m)
	return n
}

// nameImports gives each package that the file could use a name that hides nothing and is not hidden.
func (n *namer) nameImports(m *machine.Machine) {
	n.taken = packageLevelNames(m, n.pkg)
	for usual, importPath := range StandardPackages {
		name := usual
		for n.taken[name] {
			name = "std" + name
		}
		n.taken[name] = true
		n.imports[importPath] = Import{Name: name, Path: importPath, Aliased: name != usual}
	}
	if n.home != n.pkg {
		if slices.Contains(driverLocals, n.home.Name) {
			n.taken[n.home.Name] = true
		}
		n.nameImport(&machine.Import{Name: n.home.Name, Path: n.home.ImportPath})
	}
	for _, imp := range m.Imports {
		n.nameImport(imp)
	}
}

// nameImport gives a package a name, unless it has one.
func (n *namer) nameImport(imp *machine.Import) {
	if _, named := n.imports[imp.Path]; named {
		return
	}
	name := imp.Name
	for n.taken[name] || !canNameImport(name) || n.claimed[name] {
		name = "pkg" + name
	}
	n.taken[name] = true
	n.imports[imp.Path] = Import{Name: name, Path: imp.Path, Aliased: imp.Aliased || name != path.Base(imp.Path)}
}

// packageLevelNames returns the names that the user's own code is known to have in pkg.
func packageLevelNames(m *machine.Machine, pkg *goname.Package) map[string]bool {
	names := map[string]bool{"init": true, "main": true}
	for name := range pkg.Declared {
		names[name] = true
	}
	for _, e := range m.Events {
		for _, p := range e.Params {
			for _, name := range p.Type.Locals() {
				names[name] = true
			}
		}
	}
	return names
}

// canNameImport reports whether name is clear of Go's own names, and of all that generated code might declare.
func canNameImport(name string) bool {
	rest, hasPrefix := strings.CutPrefix(name, internalPrefix)
	isInternal := hasPrefix && token.IsExported(rest)
	isGo := token.IsKeyword(name) || types.Universe.Lookup(name) != nil
	isLocal := name == "err" || slices.Contains(functionLocals, name)
	return !isInternal && !isGo && !isLocal && !token.IsExported(name)
}

// file returns the shared part of a plan. Call it last, when all the imports are known.
func (n *namer) file(header ...string) File {
	f := File{
		Header:   header,
		Package:  n.pkg.Name,
		Name:     n.machineName,
		Names:    map[string]string{},
		Standard: map[string]Import{},
		Claimed:  n.claimed,
	}
	for _, name := range Placeholders() {
		f.Names[name] = n.fixed(name)
	}
	for name, importPath := range StandardPackages {
		f.Standard[name] = n.imports[importPath]
	}
	for _, importPath := range slices.Sorted(maps.Keys(n.used)) {
		f.Imports = append(f.Imports, n.used[importPath])
	}
	return f
}

// fixed spells one of Placeholders.
func (n *namer) fixed(name string) string {
	if rest, ok := strings.CutPrefix(name, internalPrefix); ok {
		return n.local.Internal(rest)
	}
	if goname.IsTestName(name) {
		return n.local.Fixed(name)
	}
	return n.qualify(n.Fixed(name))
}

// qualify refers to a name of the machine's package.
func (n *namer) qualify(name string) string {
	if n.home == n.pkg {
		return name
	}
	return n.imported(n.home.ImportPath, name)
}

// imported refers to a name of another package, which the file then imports.
func (n *namer) imported(importPath, name string) string {
	if importPath == n.pkg.ImportPath {
		return name
	}
	imp := n.imports[importPath]
	n.used[importPath] = imp
	return imp.Name + "." + name
}

// goType spells a payload's type.
func (n *namer) goType(t *machine.Type) string {
	if t == machine.StateType || t == machine.EventType {
		return n.fixed(t.String())
	}
	var text strings.Builder
	for _, part := range t.Parts {
		switch {
		case part.Import != nil:
			text.WriteString(n.imported(part.Import.Path, part.Text))
		case part.Local:
			text.WriteString(n.qualify(part.Text))
		default:
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// params spells a payload's parameters. Each keeps its name unless that is a keyword or would
// hide something. Renaming is safe, since callers never spell a parameter's name.
func (n *namer) params(params []machine.Param) []Var {
	taken := map[string]bool{}
	for _, p := range params {
		taken[p.Name] = true
	}
	vars := make([]Var, len(params))
	for i, p := range params {
		name := p.Name
		for !n.canNameParam(name) || name != p.Name && taken[name] {
			name += "Arg"
		}
		taken[name] = true
		vars[i] = Var{Name: name, Type: n.goType(p.Type)}
	}
	return vars
}

func (n *namer) canNameParam(name string) bool {
	hidesHome := n.home != n.pkg && name == n.imports[n.home.ImportPath].Name
	return !hidesHome && !token.IsKeyword(name) && !n.claimed[name] && !slices.Contains(functionLocals, name)
}
