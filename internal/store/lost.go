package store

// LostError says that the database or the data directory is gone. Nothing may run until a person has seen to it.
type LostError struct {
	Text string
}

func (e *LostError) Error() string { return e.Text }

// Is makes the loss count as [ErrUnavailable], since it says nothing against the work.
func (e *LostError) Is(target error) bool { return target == ErrUnavailable }

// CheckFile returns a [*LostError] if the SQLite database's path no longer leads to the file that was opened.
func (s *Store) CheckFile() error {
	if s.file == nil || !s.file.IsLost() {
		return nil
	}
	return &LostError{Text: "the database " + s.file.Path + " has been deleted, moved or replaced, so OpenSwarm has " +
		"stopped; put it back or restore a backup, and start again"}
}
