package check

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// checkGoNames finds declarations that would give one Go name, in the machine's
// own package or in any other.
func (c *checker) checkGoNames() {
	blamed := map[diag.Span]bool{}
	own := goname.In(c.m.Name, c.m.Name)
	var methods []goname.Claim
	for _, h := range c.m.Hooks {
		methods = append(methods, goname.Claim{Name: own.Hook(h), Source: "hook " + h.Name, Decl: h.Decl})
	}
	for _, claims := range [][]goname.Claim{methods, own.Claims(c.m), goname.In("", c.m.Name).Claims(c.m)} {
		taken := make(map[string]goname.Claim, len(claims))
		for _, claim := range claims {
			first, clash := taken[claim.Name]
			if !clash {
				taken[claim.Name] = claim
			} else if first.Source != claim.Source && !blamed[claim.Decl.Span] && !blamed[claim.Owner] && goname.Camel(claim.Decl.Name) != "" {
				blamed[claim.Decl.Span] = true
				c.reportClash(first, claim)
			}
		}
	}
}

func (c *checker) reportClash(first, second goname.Claim) {
	if first.Source == "" {
		c.found.Add(diag.GoNameClash, second.Decl.Span, "%s gives the Go name %s, which every generated machine already has", second.Source, second.Name).
			Suggest("rename it")
		return
	}
	if first.Decl.Span.Start.Offset > second.Decl.Span.Start.Offset {
		first, second = second, first
	}
	c.found.Add(diag.GoNameClash, second.Decl.Span, "%s and %s (line %d) both give the Go name %s",
		second.Source, first.Source, first.Decl.Span.Start.Line, second.Name).
		See(first.Decl.Span, "the other").Suggest("rename one; a state or event can keep its stored name with `as`")
}

// Package finds what keeps a checked machine from compiling in one Go package.
// declared maps the package's other top-level names to the files that declare them.
func Package(m *machine.Machine, pkg string, declared map[string]string) diag.List {
	var found diag.List
	names := goname.In(pkg, m.Name)
	blamed := map[string]bool{}
	for _, claim := range names.Claims(m) {
		if file := declared[claim.Name]; file != "" && !blamed[file] {
			blamed[file] = true
			found.Add(diag.GoNameClash, claim.Decl.Span, "the generated name %s is already declared in %s", claim.Name, file).
				Suggest("rename one, delete that file if it is left over, or generate into another package with --out")
		}
	}
	for _, e := range m.Events {
		for _, p := range e.Params {
			for _, own := range []string{names.Fixed("Event"), names.Fixed("Step"), names.Fixed("StepError")} {
				if slices.Contains(p.Type.Holds, own) {
					found.Add(diag.InvalidType, p.Span, "in package %s, %s is a generated type that holds the event, so an event cannot hold it", pkg, own).
						Suggest("pass a pointer, or give your own type another name")
				}
			}
		}
	}
	found.Sort()
	return found
}
