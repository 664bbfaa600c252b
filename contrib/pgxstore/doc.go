// Package pgxstore runs package sqlstore on a native pgx pool.
//
// [New] returns an ordinary [sqlstore.Store]. Hooks call [Tx] in place of [sqlstore.Tx], and get a
// [pgx.Tx] that they can hand to sqlc's queries or to River. [Join] runs steps in a transaction of
// the caller's. Everything else is as in package sqlstore, which holds all of the store's logic and SQL.
//
// This package only carries statements to PostgreSQL. It sends BEGIN together with a step's first
// statements, and COMMIT together with its last, so a step takes two round trips and whatever its hooks add.
//
// A pgx connection must not be used by two goroutines at once, yet the store has to roll back while a
// hook that has passed its limit is still running. So every use of a connection goes through a session,
// which refuses all calls once the transaction has ended.
package pgxstore
