// Package fakedatabase gives each test a database of its own on the real PostgreSQL
// server that tools/postgres/with-server has started, and a way to it that can fail.
package fakedatabase

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func server() string { return os.Getenv("OPENSWARM_TEST_POSTGRES") }

// onPostgres reports whether there is a server.
func onPostgres() bool { return server() != "" }

// URL creates a database and returns its URL. Without a server it returns "", which stands for SQLite.
func URL(tb testing.TB) string {
	tb.Helper()
	if !onPostgres() {
		return ""
	}
	name := "test_" + strings.ToLower(rand.Text())
	Exec(tb, server(), "CREATE DATABASE "+name)
	tb.Cleanup(func() { Exec(tb, server(), "DROP DATABASE "+name+" WITH (FORCE)") })
	address, err := url.Parse(server())
	if err != nil {
		tb.Fatal(err)
	}
	address.Path = name
	return address.String()
}

// Postgres is [URL] for a test that cannot do without a server.
func Postgres(tb testing.TB) string {
	tb.Helper()
	if !onPostgres() {
		tb.Fatal("this needs a server; run it with tools/postgres/with-server")
	}
	return URL(tb)
}

// Exec runs a statement on the database at address.
func Exec(tb testing.TB, address, statement string) {
	tb.Helper()
	ctx := context.WithoutCancel(tb.Context())
	conn, err := pgx.Connect(ctx, address)
	if err == nil {
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, statement)
	}
	if err != nil {
		tb.Fatal(err)
	}
}

// Restart crashes the server, under every test that uses it, and returns once it is back.
func Restart(tb testing.TB) {
	tb.Helper()
	output, err := exec.CommandContext(tb.Context(), os.Getenv("OPENSWARM_TEST_POSTGRES_RESTART")).CombinedOutput()
	if err != nil {
		tb.Fatalf("restart PostgreSQL: %v\n%s", err, output)
	}
}
