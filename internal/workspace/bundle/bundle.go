// Package bundle limits the size of the work that moves to another machine, and packs folders that have no snapshots.
package bundle

import "fmt"

// MaxBytes bounds a bundle, which is held in memory and stored in one row.
const MaxBytes = 64 << 20

// ErrTooLarge means that the work is over [MaxBytes].
var ErrTooLarge = fmt.Errorf("the work is over %d MiB, even compressed", MaxBytes>>20)

// Buffer collects a bundle in memory. A write beyond [MaxBytes] fails with [ErrTooLarge], and sets Overflowed.
type Buffer struct {
	Content    []byte
	Overflowed bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.Overflowed = b.Overflowed || len(b.Content)+len(p) > MaxBytes
	if b.Overflowed {
		return 0, ErrTooLarge
	}
	b.Content = append(b.Content, p...)
	return len(p), nil
}
