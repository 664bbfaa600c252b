package analysis

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// goNameClashes finds declarations that would give one Go name, in the machine's
// own package or in any other.
func goNameClashes(p *pass) {
	// A declaration gives many Go names, and is reported for the first that clashes.
	blamed := map[diag.Span]bool{}
	own := goname.In(p.m.Name, p.m.Name)
	var methods []goname.Claim
	for _, h := range p.m.Hooks {
		methods = append(methods, goname.Claim{Name: own.Hook(h), Source: "hook " + h.Name, Decl: h.Decl})
	}
	for _, claims := range [][]goname.Claim{methods, own.Claims(p.m), goname.In("", p.m.Name).Claims(p.m), stateMethods(p.m, own)} {
		taken := make(map[string]goname.Claim, len(claims))
		for _, claim := range claims {
			first, clash := taken[claim.Name]
			if !clash {
				taken[claim.Name] = claim
			} else if first.Source != claim.Source && !blamed[claim.Decl.Span] && !blamed[claim.Owner] && goname.Camel(claim.Decl.Name) != "" {
				blamed[claim.Decl.Span] = true
				reportClash(p, first, claim)
			}
		}
	}
}

// stateMethods lists the methods of State that tell whether a state is active.
func stateMethods(m *machine.Machine, names goname.Names) (methods []goname.Claim) {
	for _, s := range m.States {
		if !s.IsLeaf() || m.HasRegions() {
			methods = append(methods, goname.Claim{Name: names.In(s), Source: "state " + s.Name, Decl: s.Decl})
		}
	}
	return methods
}

func reportClash(p *pass, first, second goname.Claim) {
	if first.Source == "" {
		p.found.Add(diag.GoNameClash, second.Decl.Span, "%s gives the Go name %s, which every generated machine already has", second.Source, second.Name).
			Suggest("rename it")
		return
	}
	if first.Decl.Span.Start.Offset > second.Decl.Span.Start.Offset {
		first, second = second, first
	}
	p.found.Add(diag.GoNameClash, second.Decl.Span, "%s and %s (line %d) both give the Go name %s",
		second.Source, first.Source, first.Decl.Span.Start.Line, second.Name).
		See(first.Decl.Span, "the other").Suggest("rename one; a state or event can keep its stored name with `as`")
}
