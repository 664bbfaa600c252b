package store

import (
	"context"
	"database/sql/driver"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/grade"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// wholeSchema names every column and table that a store can use, for a table called plans.
func (db *database) wholeSchema() sqlstore.Table {
	return sqlstore.Table{
		Dialect: db.dialect, Name: "plans", Key: "id", State: "state",
		Deadline: "due", Timeouts: "timeouts", Memory: "memory", Jobs: "jobs", Log: "history", EventIDs: "ids",
	}
}

// addPlans creates the table plans with only a key and a state, and returns a store that needs the whole schema.
func (db *database) addPlans() *ticketStore {
	db.exec("CREATE TABLE plans (id BIGINT PRIMARY KEY, state TEXT)")
	return newStore[int64](db, db.wholeSchema())
}

// runVerbatim runs statements that the store has written.
func (db *database) runVerbatim(statements []string) {
	db.t.Helper()
	for _, statement := range statements {
		_, err := db.pool.standard().Exec(statement)
		require.NoError(db.t, err, statement)
	}
}

// splitFaults returns the faults in an error of Check, and the statements that it advises.
func splitFaults(t *testing.T, err error) (faults, advice []string) {
	t.Helper()
	require.ErrorIs(t, err, sqlstore.ErrSchema)
	for _, part := range strings.Split(err.Error(), "\n- ")[1:] {
		fault, fix, _ := strings.Cut(part, "\n")
		faults = append(faults, fault)
		statements := strings.Split(fix, ";")
		advice = append(advice, statements[:len(statements)-1]...)
	}
	return faults, advice
}

// useWholeSchema takes a row through a step, a duplicate and a time-out, and reads its log.
func useWholeSchema[K comparable](db *database, store *sqlstore.Store[K, ticket.State, ticket.Event], key K) {
	t := db.t
	t.Helper()
	require.NoError(t, store.Check(t.Context()))
	for i, id := range []string{"a", "A", "a ", "a"} {
		result, err := store.FireOnce(t.Context(), key, id, ticket.EventRun(func(context.Context) error { return nil }))
		require.NoError(t, err)
		assert.Equal(t, i == 3, result.Duplicate, "id %q", id)
	}
	entries, err := store.ReadLog(t.Context(), key, 0, 10)
	require.NoError(t, err)
	assert.Len(t, entries, 3)
}

func TestEachWayToMakeTheSchemaGivesOneThatWorks(t *testing.T) {
	t.Parallel()
	for name, makeSchema := range map[string]func(*database, *ticketStore){
		"SQL":     func(db *database, store *ticketStore) { db.runVerbatim(store.SQL()) },
		"Migrate": func(db *database, store *ticketStore) { require.NoError(db.t, store.Migrate(db.t.Context())) },
		"advice": func(db *database, store *ticketStore) {
			_, advice := splitFaults(db.t, store.Check(db.t.Context()))
			db.runVerbatim(advice)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(_ *testing.T, db *database) {
				store := db.addPlans()
				db.exec("INSERT INTO plans VALUES (1, 'Left')")
				makeSchema(db, store)
				useWholeSchema(db, store, 1)
			})
		})
	}
}

func TestCheckNamesEveryFaultAtOnce(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		wrongTime := db.pick(byDialect{sqlstore.SQLite: "DATETIME", sqlstore.PostgreSQL: "timestamp", sqlstore.MySQL: "integer"})
		db.exec("CREATE TABLE plans (id BIGINT, state varchar(7), due " + wrongTime + ", timeouts varchar(50) NOT NULL)")
		db.exec("CREATE TABLE history (line TEXT)")
		faults, _ := splitFaults(t, newStore[int64](db, db.wholeSchema()).Check(t.Context()))

		want := []string{`"state".* cannot hold the state "it's`, `"due".* must be a`, `"timeouts".* too short.* must allow NULL`, `no column "memory"`,
			`no primary key or unique index on \["id"\]`, `no index for finding due rows`, `no index for finding new rows`,
			`"jobs" does not exist`, `"history" .* not the store's`, `"ids" does not exist`}
		switch db.dialect {
		case sqlstore.SQLite: // It enforces no lengths.
			want[2] = `"timeouts".* which must allow NULL`
			want = want[1:]
		case sqlstore.MySQL: // One index does the work of both.
			want = append(want[:6], want[7:]...)
		}
		require.Len(t, faults, len(want), strings.Join(faults, "\n"))
		for i := range want {
			assert.Regexp(t, want[i], faults[i])
		}
	})
}

func TestAdviceMendsColumnsOfTheWrongType(t *testing.T) {
	t.Parallel()
	onServers(t, func(t *testing.T, db *database) {
		store := db.addPlans()
		require.NoError(t, store.Migrate(t.Context()))
		db.execAll(strings.Split(db.pick(byDialect{
			sqlstore.PostgreSQL: "ALTER TABLE plans ALTER due TYPE timestamp, ALTER memory SET NOT NULL;" +
				"ALTER TABLE jobs ALTER row_id TYPE text COLLATE \"C\";ALTER TABLE ids ALTER event_id TYPE varchar(64)",
			sqlstore.MySQL: "ALTER TABLE plans MODIFY due integer, MODIFY memory mediumtext CHARACTER SET latin1;" +
				"ALTER TABLE jobs MODIFY row_id integer NOT NULL;ALTER TABLE ids MODIFY event_id varchar(255) COLLATE utf8mb4_bin NOT NULL",
		}), ";"))
		faults, advice := splitFaults(t, store.Migrate(t.Context()))
		assert.Len(t, faults, 4, "Migrate changes no column")
		db.runVerbatim(advice)
		db.exec("INSERT INTO plans (id, state) VALUES ($1, 'Left')", int64(1<<40))
		useWholeSchema(db, store, 1<<40)
	})
}

func TestCheckFindsWhatWouldMakeTheStoresInsertsFail(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		store := db.addPlans()
		generated := db.pick(byDialect{sqlstore.SQLite: " AUTOINCREMENT", sqlstore.PostgreSQL: " GENERATED ALWAYS AS IDENTITY", sqlstore.MySQL: " AUTO_INCREMENT"})
		edit := strings.NewReplacer(generated, "", "\n    PRIMARY KEY (", "\n    mine integer NOT NULL, spare integer, PRIMARY KEY (")
		for _, statement := range store.SQL() {
			db.runVerbatim([]string{edit.Replace(statement)})
		}
		faults, _ := splitFaults(t, store.Check(t.Context()))
		require.Len(t, faults, 3)
		assert.Regexp(t, `"jobs" has the column "mine", which the store does not fill`, faults[0])
		assert.Regexp(t, `"history" has the column "seq".* never uses twice`, faults[1])
	})
}

func TestCheckAcceptsTheTablesThatTheDocsAllow(t *testing.T) {
	t.Parallel()
	const states = `'Left', 'it''s "right"', 'Expired', 'Closed'`
	indexes := ";CREATE INDEX a ON plans (due, id);CREATE INDEX b ON plans (due) WHERE (\"timeouts\" is null)"
	for name, statements := range map[string]byDialect{
		"padded": {
			sqlstore.SQLite:     "CREATE TABLE plans (ID char(8) PRIMARY KEY, State char(12), due BIGINT, timeouts)" + indexes,
			sqlstore.PostgreSQL: "CREATE TABLE plans (id char(8) PRIMARY KEY, state char(12), due timestamptz(0), timeouts jsonb)" + indexes,
			sqlstore.MySQL:      "CREATE TABLE plans (ID char(8) PRIMARY KEY, State char(12), due bigint unsigned, timeouts text, INDEX a (due, timeouts(9), id))",
		},
		"special types": {
			sqlstore.SQLite: "CREATE TABLE plans (id INTEGER PRIMARY KEY, state ANY, due INT, timeouts TEXT) STRICT;CREATE INDEX a ON plans (due, timeouts)",
			sqlstore.PostgreSQL: "CREATE TYPE phase AS ENUM (" + states + ");CREATE DOMAIN moment AS timestamptz;" +
				"CREATE TABLE plans (id uuid UNIQUE, state phase NOT NULL, due moment, timeouts json) PARTITION BY HASH (id);" +
				"CREATE INDEX a ON plans (due) WHERE due IS NOT NULL;CREATE INDEX b ON plans (id) WHERE due IS NULL AND timeouts IS NULL",
			sqlstore.MySQL: "CREATE TABLE plans (id binary(16) UNIQUE, state enum(" + states + ") NOT NULL, due bigint, timeouts blob, INDEX a (due, timeouts(1)))",
		},
		"view": {
			sqlstore.SQLite:     "CREATE VIEW plans AS SELECT * FROM tickets",
			sqlstore.PostgreSQL: "CREATE VIEW plans AS SELECT * FROM tickets",
			sqlstore.MySQL:      "CREATE VIEW plans AS SELECT * FROM tickets",
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db *database) {
				db.execAll(strings.Split(db.pick(statements), ";"))
				table := db.wholeSchema()
				table.Memory = ""
				table.Jobs = ""
				assert.NoError(t, newStore[string](db, table).Migrate(t.Context()))
				assert.Equal(t, []string{"0"}, db.column(db.countIndexes("plans_%")), "the table's own indexes do")
			})
		})
	}
}

// countIndexes returns a query that counts the indexes whose names match a pattern and end in a checksum.
func (db *database) countIndexes(pattern string) string {
	return db.pick(byDialect{
		sqlstore.SQLite:     "SELECT count(*) FROM sqlite_master WHERE type = 'index' AND name",
		sqlstore.PostgreSQL: "SELECT count(*) FROM pg_indexes WHERE schemaname = current_schema() AND indexname NOT LIKE '%key' AND indexname",
		sqlstore.MySQL:      "SELECT count(DISTINCT index_name) FROM information_schema.statistics WHERE table_schema = DATABASE() AND index_name",
	}) + " LIKE '" + pattern + "'"
}

func TestCheckJudgesAStateColumnByTheMachinesNames(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.exec("CREATE TABLE plans (id BIGINT PRIMARY KEY, state smallint)")
		table := sqlstore.Table{Dialect: db.dialect, Name: "plans", Key: "id", State: "state"}
		grades, err := storeOn[int64](db, table, func(s grade.State) (*grade.Machine, error) { return grade.Restore(nil, s) })
		require.NoError(t, err)
		assert.NoError(t, grades.Check(t.Context()))
		assert.ErrorContains(t, newStore[int64](db, table).Check(t.Context()), `cannot hold the state "it's \"right\"" or 3 more`)
	})
}

func TestCheckIsNotFooledByIndexesThatDoLess(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.exec("CREATE TABLE plans (id BIGINT, tenant BIGINT, state TEXT, due " + db.timeType + ", timeouts TEXT, PRIMARY KEY (tenant, id))")
		db.exec("CREATE INDEX plans_due ON plans (tenant, due)")
		want := 2
		if db.dialect != sqlstore.MySQL {
			db.exec("CREATE UNIQUE INDEX a ON plans (id) WHERE tenant = 1")
			db.exec("CREATE INDEX b ON plans (due) WHERE tenant = 1 AND timeouts IS NULL")
			want++
		}
		table := db.table()
		table.Name = "plans"
		faults, _ := splitFaults(t, newStore[int64](db, table).Check(t.Context()))
		assert.Len(t, faults, want)
	})
}

func TestCheckRefusesAnEngineWithoutTransactions(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.exec("ALTER TABLE tickets ENGINE = MyISAM")
		faults, advice := splitFaults(t, db.store.Check(t.Context()))
		assert.Equal(t, []string{`table "tickets" uses the engine MyISAM, which has no transactions`}, faults)
		db.runVerbatim(advice)
		assert.NoError(t, db.store.Check(t.Context()))
	})
}

func TestCheckRefusesAnIntegerKeyOfATextColumnInMySQL(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.exec("ALTER TABLE tickets MODIFY id varchar(20)")
		assert.ErrorContains(t, db.store.Check(t.Context()), "use a string in Go")
		assert.NoError(t, newStore[string](db, db.table()).Check(t.Context()))
	})
}

func TestMigrateAddsNothingIfTheTableIsMisspelt(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		faults, _ := splitFaults(t, newStore[int64](db, db.wholeSchema()).Migrate(t.Context()))
		require.Len(t, faults, 4)
		assert.Contains(t, faults[0], `table "plans" does not exist`)
	})
}

func TestMigrateReturnsTheErrorOfAStatementThatFails(t *testing.T) {
	t.Parallel()
	onPostgreSQL(t, func(t *testing.T, db *database) {
		store := db.addPlans()
		db.exec("CREATE TYPE jobs AS ENUM ()")
		err := store.Migrate(t.Context())
		assert.ErrorContains(t, err, `CREATE TABLE IF NOT EXISTS "jobs"`)
		assert.ErrorContains(t, err, `type "jobs" already exists`)
	})
}

func TestReplicasMigrateAtOnce(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		store := db.addPlans()
		var replicas sync.WaitGroup
		for range 3 {
			replica := newStore[int64](connect(t, db.backend, db.source), db.wholeSchema())
			replicas.Go(func() { assert.NoError(t, replica.Migrate(t.Context())) })
		}
		replicas.Wait()
		assert.NoError(t, store.Check(t.Context()))
		assert.Equal(t, []string{"1"}, db.column(db.countIndexes("plans_due%")))
	})
}

func TestMigrateOfACurrentSchemaWaitsForNoWriter(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		store := db.addPlans()
		require.NoError(t, store.Migrate(t.Context()))
		writer := db.begin()
		for _, table := range []string{"plans", "jobs", "history", "ids"} {
			require.NoError(t, writer.exec(t.Context(), "DELETE FROM "+table))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		assert.NoError(t, store.Migrate(ctx))
	})
}

func TestSchemaKeepsOddAndLongNamesApart(t *testing.T) {
	t.Parallel()
	onEach(t, func(_ *testing.T, db *database) {
		// The two names differ only in their last byte, which is the last that PostgreSQL keeps.
		stem := "a\"b`'; --%d ?$1" + strings.Repeat("ü", 23) + "x"
		for _, name := range []string{stem + "1", stem + "2"} {
			db.exec(`CREATE TABLE "` + strings.ReplaceAll(name, `"`, `""`) + `" ("k""'?" BIGINT PRIMARY KEY, "select" TEXT)`)
			db.exec(`INSERT INTO "` + strings.ReplaceAll(name, `"`, `""`) + `" VALUES (1, 'Left')`)
			store := newStore[int64](db, sqlstore.Table{
				Dialect: db.dialect, Schema: db.column(db.currentSchema)[0], Name: name, Key: `k"'?`, State: "select",
				Deadline: "where (x)", Timeouts: "is null`", Memory: "%s", Jobs: stem + "j", Log: stem + "l", EventIDs: stem + "e",
			})
			db.runVerbatim(store.SQL())
			useWholeSchema(db, store, 1)
		}
	})
}

// textUUID and binaryUUID are the two ways in which libraries send a UUID.
type (
	textUUID   [16]byte
	binaryUUID [16]byte
)

func (u textUUID) Value() (driver.Value, error)   { return uuid.UUID(u).Value() }
func (u *textUUID) Scan(column any) error         { return (*uuid.UUID)(u).Scan(column) }
func (u binaryUUID) Value() (driver.Value, error) { return u[:], nil }
func (u *binaryUUID) Scan(column any) error       { return (*uuid.UUID)(u).Scan(column) }

func TestSQLTakesTheTypesOfTheKeyFromGo(t *testing.T) {
	t.Parallel()
	type key struct {
		Tenant string
		Number uint64
		Text   textUUID
		Binary binaryUUID
	}
	onEach(t, func(_ *testing.T, db *database) {
		db.exec("CREATE TABLE plans (" + db.pick(byDialect{
			sqlstore.SQLite:     "a TEXT, b INTEGER, c TEXT, d BLOB",
			sqlstore.PostgreSQL: "a varchar(40), b bigint, c uuid, d uuid",
			sqlstore.MySQL:      "a varchar(40), b bigint unsigned, c char(36), d binary(16)",
		}) + ", state TEXT, PRIMARY KEY (a, b, c, d))")
		db.exec("INSERT INTO plans VALUES ('acme', 7, $1, $2, 'Left')", textUUID{}, binaryUUID{0xff, 1})
		table := db.wholeSchema()
		table.Key = ""
		table.Keys = []string{"a", "b", "c", "d"}
		store := newStore[key](db, table)
		db.runVerbatim(store.SQL())
		useWholeSchema(db, store, key{"acme", 7, textUUID{}, binaryUUID{0xff, 1}})
	})
}

func TestMigrateCopiesTheCollationOfTheKey(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		if db.dialect == sqlstore.PostgreSQL {
			db.exec("CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
		}
		collation := db.pick(byDialect{sqlstore.SQLite: "NOCASE", sqlstore.PostgreSQL: "caseless", sqlstore.MySQL: "latin1_general_ci"})
		db.exec("CREATE TABLE plans (id varchar(20) COLLATE " + collation + " PRIMARY KEY, state TEXT)")
		db.exec("INSERT INTO plans VALUES ('ann', 'Left')")
		store := newStore[string](db, db.wholeSchema())
		db.runVerbatim(store.SQL())
		assert.ErrorContains(t, store.Check(t.Context()), "must have the type of the key", "SQL cannot know the collation")

		db.execAll([]string{"DROP TABLE jobs", "DROP TABLE history", "DROP TABLE ids"})
		require.NoError(t, store.Migrate(t.Context()))
		useWholeSchema(db, store, "ann")
		result, err := store.FireOnce(t.Context(), "ANN", "a", ticket.EventRun(nil))
		require.NoError(t, err)
		assert.True(t, result.Duplicate)
	})
}
