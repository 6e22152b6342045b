package store

import (
	"cmp"
	"context"
	"database/sql"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/store/sqlitefile"
)

// backupMark begins the name of a row of settings that tells a restored database from its original. The time of the
// backup follows, in Unix nanoseconds.
const backupMark = "backup "

func newBackupMark() string { return backupMark + strconv.FormatInt(time.Now().UnixNano(), 10) }

// BackUp writes the SQLite database of the data directory home, as of one moment, into the folder to, and marks
// the copy as a backup. It holds no writer up, and takes a database of any release as it is.
func BackUp(ctx context.Context, home, to string) error {
	db, err := sqlitefile.OpenForReading(filepath.Join(home, FileName))
	if err != nil {
		return err
	}
	defer db.Close()
	return sqlitefile.Copy(ctx, db, filepath.Join(to, FileName), func(copied *sql.DB) error {
		_, err := copied.ExecContext(ctx, `INSERT INTO settings (name, value) VALUES ($1, '')`, newBackupMark())
		return err
	})
}

// WhileMarked marks the PostgreSQL database at url as a backup for the length of dump. A dump cannot be edited, so
// the mark is in the original too. It holds the id of the transaction that wrote it, which is true only there.
func WhileMarked(ctx context.Context, home, url string, dump func() error) error {
	s, err := connectPostgres(home, url)
	if err != nil {
		return err
	}
	defer s.Close()
	mark := newBackupMark()
	const insert = `INSERT INTO settings (name, value) VALUES ($1, (txid_current() % 4294967296)::text)`
	if _, err := s.db.ExecContext(ctx, insert, mark); err != nil {
		return err
	}
	dumpErr := dump()
	_, err = s.db.ExecContext(context.WithoutCancel(ctx), `DELETE FROM settings WHERE name = $1`, mark)
	return cmp.Or(dumpErr, err)
}

// BackedUpAt returns the time of the backup from which the database was restored, or else the zero time.
func (q Queries) BackedUpAt(ctx context.Context) (time.Time, error) {
	query := `SELECT name FROM settings WHERE name LIKE $1`
	if _, onPostgres := q.conn.(textOnly); onPostgres {
		query += ` AND value <> xmin::text`
	}
	mark, err := OrZero(One(ctx, q, Single[string], query+` ORDER BY name DESC`, backupMark+"%"))
	if err != nil || mark == "" {
		return time.Time{}, err
	}
	nanoseconds, err := strconv.ParseInt(strings.TrimPrefix(mark, backupMark), 10, 64)
	return time.Unix(0, nanoseconds), err
}

// DropBackupMarks makes [Queries.BackedUpAt] zero.
func (tx *Tx) DropBackupMarks(ctx context.Context) error {
	return tx.Exec(ctx, `DELETE FROM settings WHERE name LIKE $1`, backupMark+"%")
}
