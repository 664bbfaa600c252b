// Package edge says how data moves between the tasks of two vertices of a DAG.
//
// An edge leads from a source vertex to a target vertex. Each source task writes its records to numbered
// partitions. The edge's [Router] answers three questions: how many partitions a source task writes, which
// source tasks a target task reads from, and which partitions it reads from each. The engine asks when a task
// reads, so it never builds a table of all pairs of tasks.
//
// Most edges use a built-in [Kind] as their router. With [ScatterGather], for example, a source of 2 tasks and a
// target of 3 give 3 partitions in each source task, and target task 1 reads partition 1 of both source tasks.
//
// For any other pattern, implement Router. See docs/managers.md.
package edge
