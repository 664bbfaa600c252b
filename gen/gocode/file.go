package gocode

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"maps"
	"slices"
	"sync"
	"text/template"

	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

//go:embed templates
var templateFiles embed.FS

// printers are the template functions that print parts of a plan.
var printers = template.FuncMap{
	// declarations.go
	"printComment":     printComment,
	"printConstants":   printConstants,
	"printFields":      printFields,
	"printEventFuncs":  printEventFuncs,
	"printHookMethods": printHookMethods,
	"printStubs":       printStubs,
	"printMemberships": printMemberships,
	// machinery.go
	"printHookCalls":     printHookCalls,
	"printDispatch":      printDispatch,
	"printActionNames":   printActionNames,
	"printActionHooks":   printActionHooks,
	"printSequenceCases": printSequenceCases,
	"printSequencePairs": printSequencePairs,
	"printTimeouts":      printTimeouts,
	"printChains":        printChains,
	"printStoredNames":   printStoredNames,
	"printParseCases":    printParseCases,
	"printSet":           printSet,
	"printFieldPointers": printFieldPointers,
	"printParamFields":   printParamFields,
	"printParents":       printParents,
	"printReentries":     printReentries,
	"printSnippets":      printSnippets,
	// chartcode.go
	"printQuickSwitch":   printQuickSwitch,
	"printGuardCases":    printGuardCases,
	"printForeseeSwitch": printForeseeSwitch,
	"printArcHookCases":  printArcHookCases,
	"printStateHooks":    printStateHooks,
	"printRefusingHooks": printRefusingHooks,
	"printBeforeEach":    printBeforeEach,
	"printGetters":       printGetters,
	"printRecalls":       printRecalls,
	"printJobArgs":       printJobArgs,
	"printJobCalls":      printJobCalls,
	"printJobFailures":   printJobFailures,
	// charttables.go
	"printRuleTable":  printRuleTable,
	"printRules":      printRules,
	"printNodes":      printNodes,
	"printSources":    printSources,
	"printTexts":      printTexts,
	"printGuardTexts": printGuardTexts,
	"printHookNames":  printHookNames,
	"printRegions":    printRegions,
	"printSole":       printSole,
	"printAsked":      printAsked,
	"printLeaves":     printLeaves,
	"printLeafCases":  printLeafCases,
	"printJobs":       printJobs,
	// longtables.go
	"printTable":       printTable,
	"printBranches":    printBranches,
	"printTestRows":    printTestRows,
	"printSuggestions": printSuggestions,
}

// templates parses the templates once. Parsing needs only the names of the functions, so each file supplies its own later.
var templates = sync.OnceValue(func() *template.Template {
	names := nameFuncs(&plan.File{}, nil)
	return template.Must(template.New("").Funcs(printers).Funcs(names).ParseFS(templateFiles, "templates/*.tmpl", "templates/statechart/*.tmpl"))
})

// nameFuncs returns a template function for each generated name and each standard package.
// The function of a package also adds it to imports.
func nameFuncs(file *plan.File, imports map[string]plan.Import) template.FuncMap {
	funcs := template.FuncMap{}
	for _, name := range plan.Placeholders() {
		funcs[name] = func() string { return file.Names[name] }
	}
	for name := range plan.StandardPackages {
		funcs[name] = func() string {
			imp := file.Standard[name]
			imports[imp.Path] = imp
			return imp.Name
		}
	}
	return funcs
}

// section is a run of whole declarations in a file.
type section struct {
	// template is the name of a file in templates/, without .go.tmpl.
	template string
	// skipGofmt is set for a long table that is printed in its final layout.
	skipGofmt bool
}

// filePlan is any of the plans of a whole file.
type filePlan interface {
	*plan.Machine | *plan.Driver | *plan.Stubs | *plan.Cases
}

// printFile prints the sections of a plan, and puts the header and imports before them. file is the plan's shared part.
func printFile[P filePlan](p P, file *plan.File, sections []section) ([]byte, error) {
	imports := map[string]plan.Import{}
	for _, imp := range file.Imports {
		imports[imp.Path] = imp
	}
	set := template.Must(templates().Clone()).Funcs(nameFuncs(file, imports))

	// The header is printed last, when the imports are known, but it comes first.
	parts := make([][]byte, 1, 1+len(sections))
	for _, s := range sections {
		code, err := printSection(set, s, p)
		if err != nil {
			return nil, generatorFault(file, err)
		}
		if len(code) > 0 {
			parts = append(parts, code)
		}
	}
	header, err := printHeader(set, *file, imports)
	if err != nil {
		return nil, generatorFault(file, err)
	}
	parts[0] = header
	return bytes.Join(parts, []byte("\n")), nil
}

// printSection returns a section's code with one line break at its end, or nothing if the section is empty.
func printSection[P filePlan](set *template.Template, s section, p P) ([]byte, error) {
	// gofmt tidies doc comments reliably only in a whole file, so the section is dressed as one.
	const packageClause = "package p\n"
	out := bytes.NewBufferString(packageClause + "\n")
	err := set.ExecuteTemplate(out, s.template+".go.tmpl", p)
	if err != nil {
		return nil, err
	}
	code := out.Bytes()
	if !s.skipGofmt {
		code, err = format.Source(code)
		if err != nil {
			return nil, fmt.Errorf("section %s: %w", s.template, err)
		}
	}
	code = bytes.TrimSpace(code[len(packageClause):])
	if len(code) == 0 {
		return nil, nil
	}
	return append(code, '\n'), nil
}

// printHeader prints the opening comments, the package clause and the imports.
func printHeader(set *template.Template, file plan.File, imports map[string]plan.Import) ([]byte, error) {
	file.Imports = nil
	for _, path := range slices.Sorted(maps.Keys(imports)) {
		file.Imports = append(file.Imports, imports[path])
	}
	var out bytes.Buffer
	if err := set.ExecuteTemplate(&out, "header.go.tmpl", file); err != nil {
		return nil, err
	}
	return format.Source(out.Bytes())
}

func generatorFault(file *plan.File, cause error) error {
	return fmt.Errorf("a fault in fsmgen broke the Go for machine %s; please report it with the .fsm file: %w", file.Name, cause)
}
