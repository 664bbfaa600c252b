// Package gocode turns a checked machine into Go: the machine itself, its test driver, and the
// first versions of the user's hooks and test table.
//
// It works in two stages. Package internal/plan lowers the machine to plain data, and makes every
// decision: names, imports, tables, and which features are used. This package then prints that
// plan, and never looks at the machine.
//
// # Printing
//
// A file is a list of sections, and each section is a text/template in templates/ that is executed
// with the plan. A template holds the fixed text, and has four sorts of action:
//
//	{{if .Uses.Timeouts}}    a field of the plan
//	{{State}}, {{fsmTable}}  a generated name, which gains the machine's name outside its own package
//	{{fmt}}.Errorf           a standard package, which the file then imports
//	{{printDispatch .}}      a printer: a function that builds what varies, with jennifer
//
// The last three are template functions, so a misspelled one fails when the templates are parsed.
// A statechart has templates of its own for the table and the step, in templates/statechart; the comment on plan.Chart explains them.
// Each section goes through gofmt, except for the long tables; longtables.go explains why.
//
// # Adding a feature
//
//  1. Add its data to plan.Machine, and a flag to plan.Features.
//  2. Write its fixed text as a template, inside {{if}} on that flag, and list the template in
//     machineSections. A machine that does not use a feature must get none of its code.
//  3. List its unexported names in the plan's names.go, and its exported ones in dsl/goname.
//  4. If it has lists or tables, write a printer for them and add that to printers.
//
// A small method can go into an existing template, and needs no entry in dsl/goname.
//
// What the runtime needs from generated code is stated in runtime/contract.
package gocode
