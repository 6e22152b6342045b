// Package liveconfig keeps a daemon on the config that its files hold, and tells other processes when it is not.
// It works through files in the data directory, since each machine has its own config, and since `restart` must also
// work for a program that cannot yet open the database.
package liveconfig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	stateFile   = "daemon.json"
	requestFile = "daemon.request"
)

// State is what a daemon runs on.
type State struct {
	// StartedAt tells one start of the daemon from the next, which may have the same process id.
	StartedAt time.Time `json:"startedAt"`
	// Config is the path of the config's file, which need not exist. Env and Program are those of its .env and the daemon.
	Config  string `json:"config"`
	Env     string `json:"env"`
	Program string `json:"program"`
	// ConfigStamp stands for the config's files as they were last read, and ProgramStamp for the program that runs.
	ConfigStamp  string `json:"configStamp"`
	ProgramStamp string `json:"programStamp"`
	Outcome
}

// Outcome is what has come of the last reading of the config.
type Outcome struct {
	// Refusal says why the config was not taken, so that an earlier one stays in force.
	Refusal string `json:"refusal,omitempty"`
	// NeedRestart has the keys whose changes have not taken effect.
	NeedRestart []string `json:"needRestart,omitempty"`
}

// Read returns the state of the daemon of a data directory. It reports false while none is ready.
func Read(home string) (State, bool) {
	if presence.In(home).Daemon().PID == 0 {
		return State{}, false
	}
	state, err := readState(home)
	return state, err == nil
}

func readState(home string) (State, error) {
	var state State
	content, err := os.ReadFile(filepath.Join(home, stateFile))
	if err != nil {
		return state, err
	}
	err = json.Unmarshal(content, &state)
	return state, err
}

// stamp returns a text that changes when any of the files does. It never opens one, which may be a pipe.
func stamp(paths ...string) string {
	var stamps []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			stamps = append(stamps, fmt.Sprint(path, info.Size(), info.Mode(), info.ModTime().UnixNano()))
		}
	}
	return strings.Join(stamps, "; ")
}

// Differences returns how the daemon of a data directory differs from one that was started now.
// configPath is the config that the caller goes by, or "" if it has none.
func Differences(home, configPath string) []task.Reason {
	state, running := Read(home)
	if !running {
		return nil
	}
	var reasons []task.Reason
	restart := task.Restart.To("restart it", "")
	if configPath != "" && configPath != state.Config {
		reasons = append(reasons,
			task.Reasonf(task.ReasonOtherConfig, "The daemon runs on %s, and not on %s.", state.Config, configPath))
	}
	switch {
	case stamp(state.Config, state.Env) != state.ConfigStamp:
		reasons = append(reasons,
			task.Reasonf(task.ReasonConfigChanged, "The config has just changed, and the daemon is about to read it."))
	case state.Refusal != "":
		refused := task.Reasonf(task.ReasonConfigRefused, "The daemon still runs on an earlier config. %s", state.Refusal)
		reasons = append(reasons, refused.Offering(task.Reload.To("have it read again", "")))
	}
	if len(state.NeedRestart) > 0 {
		reasons = append(reasons, task.Reasonf(task.ReasonRestartNeeded,
			"The daemon still runs on the earlier %s.", strings.Join(state.NeedRestart, ", ")).Offering(restart))
	}
	if now := stamp(state.Program); now != state.ProgramStamp && now != "" {
		reasons = append(reasons, task.Reasonf(task.ReasonRestartNeeded,
			"The daemon still runs the program that %s was when it started.", state.Program).Offering(restart))
	}
	return reasons
}
