// Package postgres is the store's connection to a PostgreSQL server. It gives that server one writer at a time, as
// SQLite has, and bounds how long a frozen node or a silent server can hold the others up. It knows no table.
package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// writeLock is the advisory lock that every writing transaction holds, so that what it has read stays true.
	writeLock = 0x6f70656e737761 // "openswa"

	// stallLimit is how long a frozen or unreachable node can keep that lock, and how
	// long a node waits for a server that has stopped acknowledging what it is sent.
	stallLimit = 5 * time.Second
	// restartPatience lets a transaction wait for a server that is restarting.
	restartPatience = 6 * time.Second
	reconnectPause  = 100 * time.Millisecond

	poolSize = 8
)

// Database is one database on a server.
type Database struct {
	// Pool is the caller's to close.
	Pool *sql.DB

	config *pgx.ConnConfig
	// turn lets one transaction of this process at a time ask for the write lock. If the process froze,
	// each of its waiting transactions would hold the other nodes up for another stallLimit.
	turn chan struct{}
}

// New returns the database at url, without connecting to it yet.
func New(url string) (*Database, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	limit := strconv.FormatInt(stallLimit.Milliseconds(), 10)
	config.RuntimeParams["application_name"] = "openswarm"
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	config.RuntimeParams["idle_in_transaction_session_timeout"] = limit
	config.RuntimeParams["tcp_user_timeout"] = limit
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = stallLimit
	}
	config.DialFunc = (&net.Dialer{
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: stallLimit, Interval: time.Second, Count: 3},
		Control:         giveUpOnSilentPeer,
	}).DialContext

	pool := stdlib.OpenDB(*config)
	pool.SetMaxOpenConns(poolSize)
	pool.SetMaxIdleConns(poolSize)
	pool.SetConnMaxIdleTime(time.Minute)
	return &Database{Pool: pool, config: config, turn: make(chan struct{}, 1)}, nil
}

// String names the database and its server, and has no password.
func (d *Database) String() string {
	return fmt.Sprintf("%s on %s", d.config.Database, net.JoinHostPort(d.config.Host, strconv.Itoa(int(d.config.Port))))
}

// Begin returns a transaction that holds the write lock. The caller calls done once it has ended.
func (d *Database) Begin(ctx context.Context) (tx *sql.Tx, done func(), err error) {
	giveUp := time.Now().Add(restartPatience)
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	done = func() { <-d.turn }
	for {
		tx, err = d.beginLocked(ctx)
		if err == nil {
			return tx, done, nil
		}
		if ctx.Err() != nil || !IsOutage(err) || time.Now().After(giveUp) {
			done()
			return nil, nil, err
		}
		time.Sleep(reconnectPause)
	}
}

func (d *Database) beginLocked(ctx context.Context) (*sql.Tx, error) {
	tx, err := d.Pool.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, writeLock); err != nil {
		_ = tx.Rollback() // it fails with the connection
		return nil, err
	}
	return tx, nil
}

// WhileLocked holds the write lock for the length of work, which may use any connections of the pool.
func (d *Database) WhileLocked(ctx context.Context, work func() error) error {
	holder, err := pgx.ConnectConfig(ctx, d.config)
	if err != nil {
		return err
	}
	defer holder.Close(ctx)
	if _, err := holder.Exec(ctx, `SELECT pg_advisory_lock($1)`, writeLock); err != nil {
		return err
	}
	return work()
}

// Listen calls heard with the payload of each notification on a channel, until ctx ends. It calls it with an empty
// payload each time that it has connected, since notifications may have been missed before then.
func (d *Database) Listen(ctx context.Context, channel string, heard func(payload string)) {
	for ctx.Err() == nil {
		d.listenOnce(ctx, channel, heard)
		select {
		case <-ctx.Done():
		case <-time.After(5 * reconnectPause):
		}
	}
}

// listenOnce returns once its connection fails. A node's heartbeat reports that.
func (d *Database) listenOnce(ctx context.Context, channel string, heard func(payload string)) {
	conn, err := pgx.ConnectConfig(ctx, d.config)
	if err != nil {
		return
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN `+channel); err != nil {
		return
	}
	heard("")
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		heard(notification.Payload)
	}
}

// OpenNativePool returns a further pool, of the driver's own kind. The caller must close it.
func (d *Database) OpenNativePool(ctx context.Context) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(d.config.ConnString())
	if err != nil {
		return nil, err
	}
	config.ConnConfig = d.config.Copy()
	return pgxpool.NewWithConfig(ctx, config)
}

// connectionLost are the ways in which the layers of the driver say that the connection is lost.
var connectionLost = []error{pgconn.ErrConnClosed, driver.ErrBadConn, sql.ErrConnDone, io.ErrUnexpectedEOF, io.EOF}

// IsOutage reports whether an error says that the server is away or overloaded, and nothing against the request.
func IsOutage(err error) bool {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		// The classes are connection, transaction state, rollback, resources, operator and system.
		return slices.Contains([]string{"08", "25", "40", "53", "57", "58"}, refused.Code[:2])
	}
	_, onNetwork := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return onNetwork || connecting || pgconn.SafeToRetry(err) ||
		slices.ContainsFunc(connectionLost, func(lost error) bool { return errors.Is(err, lost) })
}
