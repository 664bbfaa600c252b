// Package page makes a self-contained HTML file in which to explore a machine.
//
// The page has a diagram, a matrix of states and events, details of whatever is selected, and a stepper that
// fires events by hand. [HTML] builds the page from three parts:
//
//   - The template, style sheet and scripts in the assets folder.
//   - The machine as JSON. Every rule is resolved in Go, and so is what each arc leaves and enters.
//     The stepper (engine.js) only combines the decisions of regions, and keeps what a running machine remembers.
//   - Optional [Pictures], which the caller gets from Graphviz.
//
// With a [Coverage], the page also marks the arcs that no test has taken.
//
// The page loads nothing from the network. Its Content-Security-Policy allows only its own script and style sheet.
package page
