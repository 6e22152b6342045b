package gateway

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/openswarm/openswarm/internal/atomicfile"
)

// State is what a keeper records of its gateway.
type State struct {
	Agent string `json:"agent"`
	// Config is the config file of the team that started the gateway.
	Config string `json:"config"`
	Port   int    `json:"port"`
	Token  string `json:"token"`
	// Background is false where the keeper is a chat.
	Background bool `json:"background"`
}

// URL is the base of the gateway's API.
func (s State) URL() string { return fmt.Sprintf("http://127.0.0.1:%d/v1", s.Port) }

// folder has a workspace's lock, state and log.
//
// The lock is a POSIX one, since the kernel then names its holder. A process loses such
// a lock by closing any descriptor of the file, so a keeper must not look at its own.
type folder string

var errKept = errors.New("another process keeps the gateway")

func foldersIn(home string) string { return filepath.Join(home, "chat", "gateways") }

func folderOf(home, workspace string) folder {
	sum := sha256.Sum256([]byte(workspace))
	return folder(filepath.Join(foldersIn(home), fmt.Sprintf("%x", sum[:8])))
}

func (f folder) lock() string      { return filepath.Join(string(f), "lock") }
func (f folder) log() string       { return filepath.Join(string(f), "gateway.log") }
func (f folder) stateFile() string { return filepath.Join(string(f), "state.json") }

// claim makes this process the keeper until it closes the file, or returns errKept.
func (f folder) claim() (*os.File, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(f.lock(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	if err == nil {
		f.forget() // a keeper that was killed has left its own
		return file, nil
	}
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		err = errKept
	}
	return nil, errors.Join(err, file.Close())
}

// keeper returns the id of the other process that holds the lock, or 0.
func (f folder) keeper() int {
	file, err := os.Open(f.lock())
	if err != nil {
		return 0
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
		return 0
	}
	return max(int(lock.Pid), 0)
}

// state is the zero value if there is none. It means something only while there is a keeper.
func (f folder) state() State {
	var state State
	if content, err := os.ReadFile(f.stateFile()); err != nil || json.Unmarshal(content, &state) != nil {
		return State{}
	}
	return state
}

func (f folder) record(state State) error {
	content, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return atomicfile.Write(f.stateFile(), content)
}

func (f folder) forget() { _ = os.Remove(f.stateFile()) } // there may be none
