package store

import (
	"context"
	"fmt"
	"os"
)

// RescuedSuffix follows [FileName] in the name of the copy that is saved of a database whose file was lost.
const RescuedSuffix = ".rescued"

// LostError says that the database or the data directory is gone. Nothing may run until a person has seen to it.
type LostError struct {
	Text string
}

func (e *LostError) Error() string { return e.Text }

// Is makes the loss count as [ErrUnavailable], since it says nothing against the work.
func (e *LostError) Is(target error) bool { return target == ErrUnavailable }

// CheckFile returns a [*LostError] if the SQLite database's path no longer leads to the file that was opened.
// SQLite itself would go on writing to a file that no other process can find.
func (s *Store) CheckFile() error {
	if s.file == nil {
		return nil
	}
	if current, err := os.Stat(s.path); err == nil && os.SameFile(s.file, current) {
		return nil
	}
	return &LostError{Text: "the database " + s.path + " has been deleted, moved or replaced, so OpenSwarm has " +
		"stopped; put it back or restore a backup, and start again"}
}

// rescue saves what a lost database holds, which can be read for as long as it is open.
func (s *Store) rescue(ctx context.Context) error {
	// The write-ahead log goes by the path. Unless it is emptied, it is replayed into the next database there.
	if _, err := s.db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`); err != nil {
		return fmt.Errorf("its content cannot be saved: %w", err)
	}
	rescued := s.path + RescuedSuffix
	draft := fmt.Sprintf("%s-%d", rescued, os.Getpid()) // every process that has it open gets here
	defer os.Remove(draft)
	err := copyDatabase(ctx, s.db, draft, nil)
	if err == nil {
		err = os.Rename(draft, rescued)
	}
	if err != nil {
		return fmt.Errorf("its content cannot be saved: %w", err)
	}
	return fmt.Errorf("its content has been saved as %s; to go on with that, rename it to %s", rescued, FileName)
}
