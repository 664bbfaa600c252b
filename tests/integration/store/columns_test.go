package store

import (
	"database/sql"
	"testing"

	_ "github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/grade"
)

func TestNumericNamesSuitIntegerAndTextColumns(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		pools := map[string]*sql.DB{db.driver: db.pool.standard()}
		if db.name == postgres.name {
			pools["pq"] = open(t, "postgres", db.source)
			pools["pgx without prepared statements"] = open(t, "pgx", db.source+"&default_query_exec_mode=simple_protocol")
		}
		for driver, pool := range pools {
			for _, column := range []string{"smallint", "integer", "bigint", "text"} {
				t.Run(driver+"/"+column, func(t *testing.T) { writeCompareAndRead(t, db.backend, pool, column) })
			}
		}
	})
}

func writeCompareAndRead(t *testing.T, b backend, pool *sql.DB, column string) {
	table := "grades_" + column
	exec := func(query string, args ...any) {
		query, args = b.spell(query, args)
		_, err := pool.Exec(query, args...)
		require.NoError(t, err)
	}
	exec("CREATE TABLE " + table + " (state " + column + ", kind " + column + ")")
	defer exec("DROP TABLE " + table)
	exec("INSERT INTO "+table+" VALUES ($1, $2)", grade.StateLow, grade.KindRaise)
	exec("UPDATE "+table+" SET state = $1 WHERE state = $2", grade.StateHigh, grade.StateLow)

	var state grade.State
	var kind grade.Kind
	var stored any
	query, args := b.spell("SELECT state, kind, state FROM "+table+" WHERE state IN ($1, $2)", []any{grade.StateLow, grade.StateHigh})
	require.NoError(t, pool.QueryRow(query, args...).Scan(&state, &kind, &stored))
	assert.Equal(t, grade.StateHigh, state)
	assert.Equal(t, grade.KindRaise, kind)
	if column == "text" {
		assert.Equal(t, "-20", textOf(stored))
	} else {
		assert.Equal(t, int64(-20), stored)
	}
}
