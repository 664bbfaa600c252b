// Package integration tests against real databases, a browser and an editor. It is a module of its own so that
// their drivers stay out of the main one. The tests of stored machines are in the folder store.
// For PostgreSQL, run them under .ci/with-postgres.
package integration

//go:generate go tool fsmgen gen ticket
//go:generate go tool fsmgen gen cart/timed
//go:generate go tool fsmgen gen cart/untimed
//go:generate go tool fsmgen gen cart/flat
//go:generate go tool fsmgen gen offer
//go:generate go tool fsmgen gen grade
//go:generate go tool fsmgen gen badge
//go:generate go tool fsmgen gen shop
//go:generate go tool fsmgen gen player
//go:generate go tool fsmgen gen locker
//go:generate go tool fsmgen gen parcel/plain
//go:generate go tool fsmgen gen parcel/audited
//go:generate go tool fsmgen gen invoice
//go:generate go tool fsmgen gen invoice/older
