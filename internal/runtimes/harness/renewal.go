package harness

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	// RenewalMargin is how long before a token expires the programs refresh it.
	RenewalMargin = 5 * time.Minute
	// maxRenewalTime is how long other calls wait for one that has not refreshed the login after all.
	maxRenewalTime = 30 * time.Second
	renewalPoll    = 50 * time.Millisecond
)

// Renewal keeps calls from spoiling a login whose refresh token works only once.
type Renewal struct {
	usersFile string
	atStart   []byte
	release   func()
}

// AwaitRenewal returns when a call may copy the user's login. If isDue says that the program would
// refresh it, calls start one at a time, in any process, until one has written the new tokens back.
// The caller must call [Renewal.End].
func AwaitRenewal(ctx context.Context, usersFile string, isDue func(login []byte) bool) (*Renewal, error) {
	r := &Renewal{usersFile: usersFile, release: func() {}}
	if isDue(r.read()) {
		// The lock is on the folder, since the file is replaced and nothing is to be left beside it.
		lock := flock.New(filepath.Dir(usersFile), flock.SetFlag(os.O_RDONLY))
		locked, _ := lock.TryLockContext(ctx, renewalPoll) // without locks, End still tells a lost race
		if locked {
			r.holdWhile(lock, isDue)
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	r.atStart = r.read()
	return r, nil
}

func (r *Renewal) read() []byte {
	content, _ := os.ReadFile(r.usersFile) // what cannot be read is no login
	return content
}

func (r *Renewal) holdWhile(lock *flock.Flock, isDue func([]byte) bool) {
	unlock := sync.OnceFunc(func() { _ = lock.Unlock() }) // closing the descriptor releases it in any case
	deadline := time.Now().Add(maxRenewalTime)
	stopWatching := every(renewalPoll, func() {
		if time.Now().After(deadline) || !isDue(r.read()) {
			unlock()
		}
	})
	r.release = func() {
		stopWatching()
		unlock()
	}
}

// End takes the call's error, once its login has been written back. A login that was refused while
// another call renewed it is no reason to pause the runtime, so that failure becomes one to try again.
func (r *Renewal) End(p Program, err error) error {
	r.release()
	if !agent.IsKind(err, agent.BadCredentials) || len(r.atStart) == 0 {
		return err
	}
	time.Sleep(2 * loginInterval) // the other call's tokens may still be on their way to the user's file
	if now := r.read(); len(now) == 0 || bytes.Equal(now, r.atStart) {
		return err
	}
	return Fail(agent.Outage, "%s's login was renewed during the call, which is tried again with the new one.", p.Name)
}
