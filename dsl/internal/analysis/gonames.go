package analysis

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/goname"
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
	for _, claims := range [][]goname.Claim{methods, own.Claims(p.m), goname.In("", p.m.Name).Claims(p.m)} {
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
