// Package vm holds vertex managers: the plugins that decide how many tasks a vertex of a DAG has, and when
// each task may run.
//
// # How a manager works
//
// A vertex is given a [Plugin], which makes a [Manager] for each run. The manager receives a callback when
// something happens around its vertex: the vertex starts, a source's task count becomes final, a source's task
// succeeds, and so on. A source is a vertex that has an edge into this one. The manager responds through its
// [Context], mainly by calling [Context.SetTasks] and [Context.Schedule]. Its decisions take effect when the
// callback returns.
//
// A vertex is configured once its task count is final. Other vertices rely on that count, so it cannot change
// afterwards. A manager that wants to decide late calls [Context.PlanReconfiguration] when it is created,
// and [Context.DoneReconfiguring] when it has decided.
//
// # Built-in managers
//
// [Default] chooses among these for a vertex that names no plugin:
//
//   - [ImmediateStart] schedules all tasks as soon as it can.
//   - [InputReady] schedules each task when all of its input is ready.
//   - [RootInput] sets the task count from the splits of the vertex's inputs.
//   - [Shuffle] schedules tasks gradually as the sources progress, and can lower the task count to suit the data.
//
// # Writing and testing a manager
//
// Embed [Base], override the callbacks that you need, and wrap the constructor in a [PluginFunc]. A [Host] drives
// a manager and collects its [Decisions]. The engine uses a Host for each vertex, and a test can use one without
// an engine. See docs/managers.md.
package vm
