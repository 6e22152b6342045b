package limit

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// sharedDir is a folder that other tasks' trees may write too. A file does not say who made it, so
// each tree signs a file beside the folder, and holds a shared lock on that while it runs.
type sharedDir struct {
	path string
	// users is nil if it could not be opened.
	users     *os.File
	signature string
	// wasUnused says that no other tree held the lock when this one joined.
	wasUnused bool
}

// joinSharedDir records that this tree uses path. If that fails, the folder counts as used by others.
func joinSharedDir(path string) *sharedDir {
	dir := &sharedDir{path: path, signature: fmt.Sprintf("%010d %020d\n", os.Getpid(), time.Now().UnixNano())}
	users, err := os.OpenFile(path+"-users.lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return dir
	}
	dir.users = users
	// In this order, each of two trees that overlap sees either the other's lock or its signature.
	lockErr := unix.FcntlFlock(users.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK})
	_, signErr := users.WriteAt([]byte(dir.signature), 0)
	conflict := unix.Flock_t{Type: unix.F_WRLCK}
	queryErr := unix.FcntlFlock(users.Fd(), unix.F_OFD_GETLK, &conflict)
	dir.wasUnused = lockErr == nil && signErr == nil && queryErr == nil && conflict.Type == unix.F_UNLCK
	return dir
}

// hasHadNoOtherUser reports whether this tree has been the folder's only one since it joined.
func (d *sharedDir) hasHadNoOtherUser() bool {
	if !d.wasUnused {
		return false
	}
	latest := make([]byte, len(d.signature))
	_, err := d.users.ReadAt(latest, 0)
	return err == nil && string(latest) == d.signature
}

func (d *sharedDir) leave() {
	if d.users != nil {
		_ = d.users.Close() // the signature need not last
	}
}
