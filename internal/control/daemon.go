package control

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	"github.com/openswarm/openswarm/internal/liveconfig"
	"github.com/openswarm/openswarm/pkg/task"
)

// SubjectConfig is the subject of the problems that say that the daemon runs on something other than its files.
const SubjectConfig = "the config"

// Reloaded is what has come of a request to reload or to restart.
type Reloaded struct {
	// Config is the daemon's file.
	Config string `json:"config"`
	// NeedRestart has the keys whose changes take effect only with a restart.
	NeedRestart []string `json:"needRestart"`
}

func (r Reloaded) String() string {
	text := "The daemon has reloaded " + r.Config + "."
	if len(r.NeedRestart) == 0 {
		return text
	}
	text += " These changes need a restart: " + strings.Join(r.NeedRestart, ", ") + "."
	return task.WithAdvice(text, []task.Action{task.Restart.To("restart it", "")})
}

// ReloadDaemon has the daemon of the data directory home read its config now. It needs no database.
func ReloadDaemon(ctx context.Context, home string) (Reloaded, error) {
	return askDaemon(ctx, home, task.Reload)
}

// RestartDaemon is [ReloadDaemon], after which the daemon starts afresh. It does not wait for that.
// A daemon whose config does not load goes on running.
func RestartDaemon(ctx context.Context, home string) (Reloaded, error) {
	if state, running := liveconfig.Read(home); running {
		if _, err := exec.LookPath(state.Program); err != nil {
			return Reloaded{}, Refuse("the daemon's program, %s, is gone, so it goes on as it is; stop it, and start the new one",
				state.Program)
		}
	}
	restarting, err := askDaemon(ctx, home, task.Restart)
	restarting.NeedRestart = []string{}
	return restarting, err
}

func askDaemon(ctx context.Context, home string, verb task.Verb) (Reloaded, error) {
	state, err := liveconfig.Request(ctx, home, verb)
	switch {
	case errors.Is(err, liveconfig.ErrNoDaemon):
		err = Refuse("%v", err)
	case state.Refusal != "":
		err = Refuse("the daemon goes on with its earlier config. %s", state.Refusal)
	}
	return Reloaded{Config: state.Config, NeedRestart: append([]string{}, state.NeedRestart...)}, err
}

// ConfigProblems returns how this machine's daemon differs from one that was started now.
func (s *Service) ConfigProblems() []task.Reason {
	return liveconfig.Differences(s.home, s.Config().Path)
}
