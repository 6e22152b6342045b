package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// backupMark begins the name of a row of settings that tells a restored database from its original. The time of the
// backup follows, in Unix nanoseconds.
const backupMark = "backup "

func newBackupMark() string { return backupMark + strconv.FormatInt(time.Now().UnixNano(), 10) }

// BackUp writes the SQLite database of the data directory home, as of one moment, into the folder to, and marks
// the copy as a backup. It holds no writer up, and takes a database of any release as it is.
func BackUp(ctx context.Context, home, to string) error {
	db, err := connect(filepath.Join(home, FileName), readOnly)
	if err != nil {
		return err
	}
	defer db.Close()
	return copyDatabase(ctx, db, filepath.Join(to, FileName), func(copied *sql.DB) error {
		_, err := copied.ExecContext(ctx, `INSERT INTO settings (name, value) VALUES ($1, '')`, newBackupMark())
		return err
	})
}

// copyDatabase writes a SQLite database to the new file at path. edit, if set, changes the copy.
func copyDatabase(ctx context.Context, db *sql.DB, path string, edit func(*sql.DB) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := db.ExecContext(ctx, `VACUUM INTO $1`, path); err != nil {
		return err
	}
	copied, err := connect(path, readWrite)
	if err != nil {
		return err
	}
	// The first connection puts the copy in WAL mode, which works only while no other connection is open.
	err = copied.PingContext(ctx)
	if err == nil && edit != nil {
		err = edit(copied)
	}
	if err := errors.Join(err, copied.Close()); err != nil {
		return err
	}
	return file.Sync()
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
	mark, err := orZero(one(ctx, q, single[string], query+` ORDER BY name DESC`, backupMark+"%"))
	if err != nil || mark == "" {
		return time.Time{}, err
	}
	nanoseconds, err := strconv.ParseInt(strings.TrimPrefix(mark, backupMark), 10, 64)
	return time.Unix(0, nanoseconds), err
}

// DropBackupMarks makes [Queries.BackedUpAt] zero.
func (tx *Tx) DropBackupMarks(ctx context.Context) error {
	return tx.exec(ctx, `DELETE FROM settings WHERE name LIKE $1`, backupMark+"%")
}
