package schema

import (
	"context"
	"regexp"
	"strings"
	"unicode"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// MySQL is the dialect of MySQL and MariaDB.
type MySQL struct{}

// mySQLUnicode is spelt out for each column, so that the copies of the key get the database's default, as the user's key did.
const mySQLUnicode = " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

var mySQLSyntax = syntax{
	quoteMark: "`",
	types: [roles]string{
		roleTime:     "bigint",
		roleCount:    "integer",
		roleSequence: "bigint AUTO_INCREMENT PRIMARY KEY",
		roleJobKey:   "varchar(26)" + mySQLUnicode,
		roleMachine:  "varchar(129)" + mySQLUnicode,
		// Each collation that both MySQL and MariaDB have ignores spaces at the end.
		roleEventID:  "varbinary(255)",
		roleText:     "mediumtext" + mySQLUnicode,
		roleDocument: "mediumtext" + mySQLUnicode,
	},
	keyTypes: [keyKinds]string{
		keyText:       "varchar(255)",
		keyShortText:  "varchar(127)",
		keyInteger:    "bigint",
		keyUnsigned:   "bigint unsigned",
		keyTextUUID:   "char(36)",
		keyBinaryUUID: "binary(16)",
		keyBytes:      "varbinary(255)",
		keyTime:       "datetime(6)",
	},
	timeClass:      classInteger,
	emptyText:      "('')",
	tableOptions:   " ENGINE = InnoDB",
	inlineIndexes:  true,
	documentPrefix: "(1)",

	numbersMissTextIndex: true,
}

func (MySQL) syntax() *syntax { return &mySQLSyntax }

// sweepIndexes returns one index, since MySQL has no partial ones. The due rows are a range of its
// first column. The new rows are those with NULL in both, which one character of timeouts is enough to tell.
func (MySQL) sweepIndexes(deadline, timeouts string) []index {
	return []index{{label: "due", purpose: "due rows and new rows", equal: []string{deadline}, ordered: timeouts}}
}

func (MySQL) alterColumn(c definition) string { return "MODIFY COLUMN " + c.String() }

// Each query takes the table's schema, which may be empty, and its name.
const (
	mySQLWhere = ` WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?`

	mySQLTable = `
SELECT table_type = 'VIEW', COALESCE((SELECT e.engine FROM information_schema.engines e WHERE e.engine = t.engine AND e.transactions <> 'YES'), '')
FROM information_schema.tables t` + mySQLWhere

	mySQLColumns = `
SELECT column_name, column_type, data_type, COALESCE(character_maximum_length, 0), COALESCE(character_set_name, ''), COALESCE(collation_name, ''),
	is_nullable = 'NO', column_default IS NOT NULL OR extra <> '', extra LIKE '%auto_increment%'
FROM information_schema.columns` + mySQLWhere + ` ORDER BY ordinal_position`

	mySQLIndexes = `
SELECT index_name, non_unique = 0, index_type = 'BTREE', sub_part IS NOT NULL, COALESCE(column_name, '')
FROM information_schema.statistics` + mySQLWhere + ` ORDER BY index_name, seq_in_index`
)

func (MySQL) readTable(ctx context.Context, run Runner, schema, name string) (*liveTable, error) {
	args := []any{schema, name}
	var t *liveTable
	err := run.query(ctx, mySQLTable, args, func(row driver.Row) error {
		t = &liveTable{fold: strings.ToLower}
		return row.Scan(flag{&t.isView}, &t.engineWithoutTransactions)
	})
	if err != nil || t == nil {
		return nil, err
	}
	err = run.query(ctx, mySQLColumns, args, func(row driver.Row) error {
		c, err := scanMySQLColumn(row)
		t.columns = append(t.columns, c)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = run.query(ctx, mySQLIndexes, args, func(row driver.Row) error {
		var ix liveIndex
		var column string
		err := row.Scan(&ix.name, flag{&ix.unique}, flag{&ix.usable}, flag{&ix.hasPrefix}, &column)
		t.addIndexColumn(ix, column)
		return err
	})
	return t, err
}

var mySQLIntegerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

// mySQLHighestRunes has the common character sets that lack some characters.
var mySQLHighestRunes = map[string]rune{"ascii": unicode.MaxASCII, "latin1": unicode.MaxLatin1, "utf8": 0xFFFF, "utf8mb3": 0xFFFF, "ucs2": 0xFFFF}

func scanMySQLColumn(row driver.Row) (liveColumn, error) {
	c := newLiveColumn()
	var characterSet, collation string
	err := row.Scan(&c.name, &c.sqlType, &c.baseType, &c.width, &characterSet, &collation, flag{&c.notNull}, flag{&c.hasDefault}, flag{&c.isSequence})
	if err != nil {
		return c, err
	}
	switch c.baseType {
	case "char", "varchar":
		c.class = classText
	case "tinytext", "text", "mediumtext", "longtext", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		c.class = classText
		c.widthInBytes = true
	case "enum":
		c.class = classEnum
		c.labels = mySQLLabels(c.sqlType)
	}
	if bits, ok := mySQLIntegerBits[c.baseType]; ok {
		c.setInteger(bits, strings.Contains(c.sqlType, "unsigned"))
	}
	if highest, ok := mySQLHighestRunes[characterSet]; ok {
		c.highestRune = highest
	}
	if collation == "" {
		return c, nil
	}
	c.sqlType += " CHARACTER SET " + characterSet + " COLLATE " + collation
	isBinary := strings.HasSuffix(collation, "_bin")
	keepsSpaces := strings.Contains(collation, "_nopad_") || strings.Contains(collation, "_0900_")
	if !isBinary || !keepsSpaces {
		c.looseness = collation
		c.onlyPads = isBinary
	}
	return c, nil
}

var (
	mySQLLabel   = regexp.MustCompile(`'((?:[^']|'')*)'`)
	mySQLEscapes = strings.NewReplacer("''", "'", `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
)

// mySQLLabels returns the values in a type such as enum('a','b').
func mySQLLabels(sqlType string) []string {
	var labels []string
	for _, match := range mySQLLabel.FindAllStringSubmatch(sqlType, -1) {
		labels = append(labels, mySQLEscapes.Replace(match[1]))
	}
	return labels
}
