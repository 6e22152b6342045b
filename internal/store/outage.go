package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/store/postgres"
	"github.com/openswarm/openswarm/internal/store/sqlitefile"
)

var (
	// ErrUnavailable marks a failure that says nothing against the request: the server is away, or the disk is full.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrInDoubt marks a commit that has failed, and may still have been applied.
	ErrInDoubt = errors.New("the commit was not confirmed")
)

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
	return sqlitefile.IsOutage(err) || postgres.IsOutage(err)
}
