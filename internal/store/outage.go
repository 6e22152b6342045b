package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var (
	// ErrUnavailable marks a failure that says nothing against the request: the server is away, or the disk is full.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrInDoubt marks a commit that has failed, and may still have been applied.
	ErrInDoubt = errors.New("the commit was not confirmed")
)

// connectionLost are the ways in which the layers of the driver say so.
var connectionLost = []error{pgconn.ErrConnClosed, driver.ErrBadConn, sql.ErrConnDone, io.ErrUnexpectedEOF, io.EOF}

// classified marks an error of the database's driver.
func classified(err error) error {
	if IsOutage(err) && !errors.Is(err, ErrUnavailable) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// IsOutage reports whether an error of the database's driver would be [ErrUnavailable].
func IsOutage(err error) bool {
	if err == nil || errors.Is(err, context.Canceled) {
		return false
	}
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		// The classes are connection, transaction state, rollback, resources, operator and system.
		return slices.Contains([]string{"08", "25", "40", "53", "57", "58"}, refused.Code[:2])
	}
	if refused, ok := errors.AsType[*sqlite.Error](err); ok {
		return slices.Contains([]int{sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}, refused.Code()&0xff)
	}
	_, onNetwork := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return onNetwork || connecting || pgconn.SafeToRetry(err) || slices.ContainsFunc(connectionLost, func(lost error) bool { return errors.Is(err, lost) })
}
