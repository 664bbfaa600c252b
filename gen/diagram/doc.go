// Package diagram draws a machine as Graphviz DOT or Mermaid text.
//
// Drawing has two steps. [New] applies a [View] to a checked machine, and returns a [Picture]: the states and
// edges to draw, independent of any format. [Picture.DOT], [Picture.Drawing] and [Picture.Mermaid] then print it.
//
// A Picture reduces the number of edges in three ways, so that a large machine stays readable:
//
//   - All arcs between the same two states share one edge, with a label for each rule.
//   - An arc that returns to its own state is listed inside that state.
//   - A parent state is drawn as a box around its children. When all its children inherit an arc that leaves
//     the box, that arc is lifted: it is drawn once, from the box.
//
// A parallel state is a box whose regions are dashed. Each region is drawn once, so a picture grows with the sum
// of the regions. An edge ends at a vertex: a state, a history mark, or a fork for a target such as `A + B`.
//
// The package does not lay pictures out. Command fsmdraw runs Graphviz for that.
package diagram
