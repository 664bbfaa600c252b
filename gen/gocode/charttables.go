package gocode

import (
	"iter"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

// This file prints the tables of a statechart. The first two can be long, and are written as longtables.go explains.

// printRuleTable prints the transition table.
func printRuleTable(p *plan.Machine) iter.Seq[string] {
	var entries []entry
	return printLiteral(p.Chart.Rules.Rows, "", func(out *strings.Builder, row plan.RuleRow) {
		entries = entries[:0]
		for _, cell := range row.Cells {
			entries = append(entries, entry{key: cell.Kind, value: strconv.Itoa(cell.Rule), comment: p.Chart.Rules.List[cell.Rule-1].Comment})
		}
		if p.Uses.Regions {
			out.WriteString("\t// " + row.Name + "\n")
		}
		out.WriteString("\t" + row.Key + ": {\n")
		writeAligned(out, "\t\t", entries)
		out.WriteString("\t},\n")
	})
}

// printRules prints the list of rules. A comment above each keeps gofmt from lining them up.
func printRules(p *plan.Machine) iter.Seq[string] {
	rules := append([]plan.Rule{{Comment: "no rule"}}, p.Chart.Rules.List...)
	number := 0
	return printLiteral(rules, "", func(out *strings.Builder, rule plan.Rule) {
		var fields fieldList
		fields.add("do", rule.Action)
		fields.addNumber("guard", rule.Guard)
		fields.addNumber("next", rule.Next)
		fields.addNumber("hook", rule.Hook)
		fields.addNumber("outcomes", rule.Outcomes)
		fields.addNumber("branches", rule.Branches)
		fields.addNumber("text", rule.Text)
		fields.add("within", rule.Within)
		if p.Walks() {
			fields.add("work", spellWork(p, rule.Work))
		}
		fields.addNumber("recall", rule.Recall)
		fields.add("reset", rule.Reset)
		fields.add("to", rule.Bits)
		out.WriteString("\t// " + rule.Comment + "\n\t" + strconv.Itoa(number) + ": " + fields.String() + ",\n")
		number++
	})
}

func spellWork(p *plan.Machine, work plan.Work) string {
	var flags []string
	if work.Leaving {
		flags = append(flags, p.Names["fsmLeaving"])
	}
	if work.Entering {
		flags = append(flags, p.Names["fsmEntering"])
	}
	if work.Timing && p.Uses.Refuses() {
		flags = append(flags, p.Names["fsmTiming"])
	}
	return strings.Join(flags, " | ")
}

// fieldList is the fields of a struct literal, without those that are zero.
type fieldList []string

func (l *fieldList) add(name, value string) {
	if value != "" {
		*l = append(*l, name+": "+value)
	}
}

func (l *fieldList) addNumber(name string, value int) {
	if value != 0 {
		l.add(name, strconv.Itoa(value))
	}
}

func (l *fieldList) String() string { return "{" + strings.Join(*l, ", ") + "}" }

func printNodes(p *plan.Machine) string {
	nodes := p.Chart.Tree.Nodes
	var outside fieldList
	outside.add("end", nodes[0].End)
	outside.addNumber("region", nodes[0].Region)
	items := []jen.Code{keyed(p.Names["fsmOutside"], jen.Id(outside.String()))}
	for _, node := range nodes {
		var fields fieldList
		fields.add("name", strconv.Quote(node.Stored))
		fields.add("parent", node.Parent)
		fields.add("end", node.End)
		fields.add("mask", node.Active.Mask)
		fields.add("first", node.Active.First)
		fields.add("last", node.Active.Last)
		fields.add("usual", node.Usual)
		fields.addNumber("region", node.Region)
		if node.Inner != nil {
			fields.add("inner", "[]uint16"+spellNumbers(node.Inner))
		}
		if node.Final {
			fields.add("final", "true")
		}
		fields.addNumber("firstTimer", node.FirstTimer)
		fields.addNumber("lastTimer", node.LastTimer)
		fields.addNumber("firstJob", node.FirstJob)
		fields.addNumber("jobCount", node.JobCount)
		fields.addNumber("history", node.History)
		items = append(items, keyed(node.Constant, jen.Id(fields.String())))
	}
	return render(rows(items))
}

func spellNumbers(numbers []int) string {
	return render(jen.Values(each(numbers, func(n int) jen.Code { return jen.Lit(n) })...))
}

func printSources(nodes []string) string { return printNumbered(each(nodes, identifier)) }

// printNumbered prints an array whose items are numbered from 1.
func printNumbered(items []jen.Code) string {
	for i, item := range items {
		items[i] = numbered(i+1, item)
	}
	return render(rows(items))
}

func printTexts(texts []string) string { return printNumbered(each(texts, stringLiteral)) }

func printGuardTexts(guards []plan.Guard) string {
	return printNumbered(each(guards, func(g plan.Guard) jen.Code { return jen.Lit(g.Text) }))
}

func printHookNames(hooks []plan.ArcHook) string {
	return printNumbered(each(hooks, func(h plan.ArcHook) jen.Code { return jen.Lit(h.Name) }))
}

func printRegions(regions []plan.Region) string {
	return render(rows(each(regions, func(r plan.Region) jen.Code {
		var fields fieldList
		fields.add("mask", r.Mask)
		fields.add("bits", r.Bits)
		fields.add("field", r.Field)
		fields.add("span", r.Span)
		fields.addNumber("shift", r.Shift)
		fields.addNumber("firstRow", r.FirstRow)
		fields.addNumber("rowCount", r.RowCount)
		fields.addNumber("firstInner", r.FirstInner)
		return documented(r.Name, numbered(r.Number, jen.Id(fields.String())))
	})))
}

func printAsked(asked []plan.Asked) string {
	return render(rows(each(asked, func(a plan.Asked) jen.Code { return keyed(a.Kind, jen.Id(spellNumbers(a.Regions))) })))
}

func printSole(sole []plan.Asked) string {
	return render(rows(each(sole, func(a plan.Asked) jen.Code { return keyed(a.Kind, jen.Lit(a.Regions[0])) })))
}

func printLeaves(leafType string, leaves []plan.Leaf) string {
	return render(jen.Const().Defs(each(leaves, func(leaf plan.Leaf) jen.Code {
		return documented(leaf.Doc, jen.Id(leaf.Name).Op("=").Id(leafType).Call(jen.Id(leaf.Node)))
	})...))
}

// printLeafCases prints the cases that add the leaf with a stored name, current or earlier, to the variable leaves.
func printLeafCases(leaves []plan.Leaf) string {
	return render(lines(each(leaves, func(leaf plan.Leaf) jen.Code {
		return jen.Case(each(leaf.Stored, stringLiteral)...).Block(jen.Id("leaves").Op("=").Append(jen.Id("leaves"), jen.Id(leaf.Name)))
	})...))
}

func printJobs(jobs []plan.Job) string {
	return render(rows(each(jobs, func(job plan.Job) jen.Code {
		fields := []jen.Code{keyed("names", jen.Index().String().Values(each(job.Names, stringLiteral)...)), keyed("state", jen.Id(job.Node))}
		if job.KeepsEvent {
			fields = append(fields, keyed("asksEvent", jen.True()))
		}
		if job.Params != nil {
			params := each(job.Params, func(p plan.JobParam) jen.Code { return jen.Lit(p.Key).Op(":").Lit(p.FieldIndex) })
			fields = append(fields, keyed("params", jen.Map(jen.String()).Int().Values(params...)))
		}
		return jen.Values(fields...)
	})))
}
