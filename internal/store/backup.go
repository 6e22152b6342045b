package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// BackUp writes the SQLite database of the data directory home, as of one moment, into the
// folder to. It holds no writer up, and takes a database of any release as it is.
func BackUp(ctx context.Context, home, to string) error {
	db, err := connect(filepath.Join(home, FileName), readOnly)
	if err != nil {
		return err
	}
	defer db.Close()
	file, err := os.OpenFile(filepath.Join(to, FileName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := db.ExecContext(ctx, `VACUUM INTO $1`, file.Name()); err != nil {
		return err
	}
	copied, err := connect(file.Name(), readWrite)
	if err != nil {
		return err
	}
	// The first connection puts the copy in WAL mode, which works only while no other connection is open.
	pingErr := copied.PingContext(ctx)
	if err := errors.Join(pingErr, copied.Close()); err != nil {
		return err
	}
	return file.Sync()
}
