// Package store holds the one suite of tests that sqlstore must pass on every back end.
//
// A back end is a database together with the library that reaches it. Each is a value in a file of its
// own, and backend_test.go lists them. A test names the back ends that it is for, with onEach or one of
// its relatives, and gets a new database on each. It writes its SQL with $1 parameters.
//
// The back ends of a test run in parallel. Tests do too, unless they need a step to finish within a
// short limit of real time, or many connections. A back end whose server is not running is skipped.
package store
