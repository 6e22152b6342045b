// Package logfile rotates daemon.log, the log of a daemon that runs in the background without systemd.
package logfile

import (
	"io"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	maxMiB      = 10
	earlierLogs = 4
)

// Path returns the path of the log in the data directory home.
func Path(home string) string { return filepath.Join(home, "daemon.log") }

// Rotating returns the writer for the log in the data directory home. It reports false unless that file is this
// process's standard error.
func Rotating(home string) (io.Writer, bool) {
	log := &rotating{file: lumberjack.Logger{Filename: Path(home), MaxSize: maxMiB, MaxBackups: earlierLogs}}
	return log, log.isStandardError()
}

type rotating struct {
	mu   sync.Mutex
	file lumberjack.Logger
}

func (r *rotating) Write(entry []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	written, err := r.file.Write(entry)
	if err != nil || r.isStandardError() {
		return written, err
	}
	return written, r.reopen()
}

func (r *rotating) isStandardError() bool {
	named, namedErr := os.Stat(r.file.Filename)
	open, openErr := os.Stderr.Stat()
	return namedErr == nil && openErr == nil && os.SameFile(named, open)
}

// reopen follows a rotation or a deletion. It moves the standard streams to the new file, so that a panic or the
// program's last error is found there, and no deleted file keeps its room.
func (r *rotating) reopen() error {
	if err := r.file.Close(); err != nil { // the next entry opens it again, for appending
		return err
	}
	file, err := os.OpenFile(r.file.Filename, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, stream := range []int{unix.Stdout, unix.Stderr} {
		if err := unix.Dup2(int(file.Fd()), stream); err != nil {
			return err
		}
	}
	return nil
}
