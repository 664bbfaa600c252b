// Package storetest helps to test machines that live in the rows of a [sqlstore.Store]. It works
// with a store on any driver.
//
//   - [Rows] lets the table of a generated RunCases run hooks that use the store's transaction.
//   - [Attach] does the same for a machine in the simulator.
//   - [Clock] moves the time of some stores, and runs the time-outs and jobs that fall due.
//
// The first two roll back all that the hooks write. A Clock drives the stores themselves, whose steps are committed.
package storetest
