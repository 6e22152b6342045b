//go:build !linux

package postgres

import "syscall"

// giveUpOnSilentPeer is left to the keep-alive probes here.
func giveUpOnSilentPeer(string, string, syscall.RawConn) error { return nil }
