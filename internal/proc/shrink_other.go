//go:build !linux

package proc

import "runtime/debug"

// Shrink gives back this process's free heap.
func Shrink() { debug.FreeOSMemory() }
