package proc

import (
	"encoding/binary"
	"errors"
	"os"
	"sync"
	"time"
)

// ErrLapsed means that a process was killed or not started, since its runner's lease had run out.
var ErrLapsed = errors.New("this node has lost touch with the database")

// lease bounds the life of a runner's processes. Their supervisors keep to it by
// themselves, so it holds even while this process is frozen. The zero value never ends.
type lease struct {
	mu        sync.Mutex
	until     time.Time
	onLapse   func()
	lifelines map[*os.File]bool
}

// Lease lets the runner's processes live until the given time, unless it is called again.
// onLapse is called before [Runner.Run] reports that this time has passed.
func (r *Runner) Lease(until time.Time, onLapse func()) {
	l := &r.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until, l.onLapse = until, onLapse
	for lifeline := range l.lifelines {
		l.tell(lifeline)
	}
}

func (l *lease) tell(lifeline *os.File) {
	if l.until.IsZero() {
		return
	}
	message, _ := binary.Append([]byte{renewal}, binary.BigEndian, l.until.UnixMilli()) // a number always fits
	// A supervisor that is gone or has stopped reading must not hold up the others.
	_ = lifeline.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = lifeline.Write(message)
	_ = lifeline.SetWriteDeadline(time.Time{})
}

// bind keeps a supervisor told of the lease until release is called.
func (l *lease) bind(lifeline *os.File) (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lifelines == nil {
		l.lifelines = map[*os.File]bool{}
	}
	l.lifelines[lifeline] = true
	l.tell(lifeline)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.lifelines, lifeline)
	}
}

func (l *lease) holds() bool {
	l.mu.Lock()
	holds := l.until.IsZero() || time.Now().Before(l.until)
	l.mu.Unlock()
	if !holds {
		l.lapsed()
	}
	return holds
}

func (l *lease) lapsed() {
	l.mu.Lock()
	onLapse := l.onLapse
	l.mu.Unlock()
	onLapse()
}
