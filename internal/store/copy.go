package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// valuesPerInsert stays well below the 65,535 parameters that Postgres takes.
const valuesPerInsert = 10_000

// CopyTo copies every row of this SQLite database into a shared one that has never
// been used, and then lets rest add to them. It is all or nothing.
func (s *Store) CopyTo(ctx context.Context, target *Store, rest func(*Tx) error) (rows int, err error) {
	// A table is created after those that it refers to. The queue holds nothing while no node lives.
	tables, err := All(ctx, s.Queries, Single[string], `SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'river_*' AND name <> 'goose_db_version' ORDER BY rowid`)
	if err != nil {
		return 0, err
	}
	err = target.Update(ctx, func(tx *Tx) error {
		if err := target.checkUnused(ctx, tx); err != nil {
			return err
		}
		if err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
			return err
		}
		for _, table := range tables {
			copied, err := s.copyTable(ctx, tx, table)
			rows += copied
			if err != nil {
				return fmt.Errorf("copy %s: %w", table, err)
			}
		}
		return rest(tx)
	})
	return rows, err
}

func (s *Store) checkUnused(ctx context.Context, tx *Tx) error {
	nodes, err := tx.Nodes(ctx)
	if err != nil {
		return err
	}
	used, err := One(ctx, tx.Queries, Single[bool], `SELECT EXISTS (SELECT FROM tasks) OR EXISTS (SELECT FROM schedules)`)
	switch {
	case err != nil:
		return err
	case len(Living(nodes)) > 0:
		return fmt.Errorf("OpenSwarm on %s is using the database %s; stop it first", Living(nodes)[0].Name, s.postgres)
	case used:
		return fmt.Errorf("the database %s already has tasks or schedules; copy into an empty one", s.postgres)
	}
	return nil
}

// copyTable replaces the rows of a table in tx, where a daemon with nothing to do may have left some.
func (s *Store) copyTable(ctx context.Context, tx *Tx, table string) (copied int, err error) {
	if err := tx.Exec(ctx, `TRUNCATE "`+table+`" CASCADE`); err != nil {
		return 0, err
	}
	rows, err := s.db.QueryContext(ctx, `SELECT * FROM "`+table+`" ORDER BY rowid`) //nolint:gosec // The name is the schema's own.
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	var batch []any
	for rows.Next() {
		row := cellsFor(columns)
		if err := rows.Scan(row...); err != nil {
			return 0, err
		}
		copied++
		batch = append(batch, row...)
		if len(batch) >= valuesPerInsert || table == "attachment_contents" { // each of those rows may be large
			if err := tx.insertRows(ctx, table, columns, batch); err != nil {
				return 0, err
			}
			batch = nil
		}
	}
	if err := rows.Err(); err != nil {
		return 0, err
	}
	return copied, tx.insertRows(ctx, table, columns, batch)
}

// cellsFor returns where the columns of a row go. SQLite keeps a truth value as a number.
func cellsFor(columns []*sql.ColumnType) []any {
	cells := make([]any, len(columns))
	for i, column := range columns {
		cells[i] = new(any)
		if column.DatabaseTypeName() == "BOOLEAN" {
			cells[i] = new(sql.NullBool)
		}
	}
	return cells
}

func (tx *Tx) insertRows(ctx context.Context, table string, columns []*sql.ColumnType, values []any) error {
	if len(values) == 0 {
		return nil
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = `"` + column.Name() + `"`
	}
	var tuples strings.Builder
	for i := range values {
		switch {
		case i == 0:
		case i%len(columns) == 0:
			tuples.WriteString("), (")
		default:
			tuples.WriteString(", ")
		}
		fmt.Fprintf(&tuples, "$%d", i+1)
	}
	return tx.Exec(ctx,
		fmt.Sprintf(`INSERT INTO "%s" (%s) VALUES (%s)`, table, strings.Join(names, ", "), &tuples), values...)
}
