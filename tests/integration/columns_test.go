package integration

import (
	"database/sql"
	"testing"

	_ "github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/grade"
)

func TestNumericNamesSuitIntegerAndTextColumns(t *testing.T) {
	onEach(t, func(t *testing.T, db *database) {
		pools := map[string]*sql.DB{db.driver: db.DB}
		if db.driver == "pgx" {
			pools["pq"] = open(t, "postgres", db.source)
			pools["pgx without prepared statements"] = open(t, "pgx", db.source+"&default_query_exec_mode=simple_protocol")
		}
		for driver, pool := range pools {
			for _, column := range []string{"smallint", "integer", "bigint", "text"} {
				t.Run(driver+"/"+column, func(t *testing.T) { writeCompareAndRead(t, pool, column) })
			}
		}
	})
}

func writeCompareAndRead(t *testing.T, pool *sql.DB, column string) {
	table := "grades_" + column
	exec := func(query string, args ...any) {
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
	row := pool.QueryRow("SELECT state, kind, state FROM "+table+" WHERE state IN ($1, $2)", grade.StateLow, grade.StateHigh)
	require.NoError(t, row.Scan(&state, &kind, &stored))
	assert.Equal(t, grade.StateHigh, state)
	assert.Equal(t, grade.KindRaise, kind)
	if column == "text" {
		assert.Equal(t, "-20", stored)
	} else {
		assert.Equal(t, int64(-20), stored)
	}
}
