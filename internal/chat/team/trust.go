package team

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/atomicfile"
)

// WouldRun describes all that the team does on this machine, in the user's name.
// It is empty for a team that only calls endpoints. Adapters would read repository.
func (t *Team) WouldRun(repository string) []string {
	var acts []string
	for _, a := range t.Agents {
		switch {
		case a.Kind == KindWorkspace:
			acts = append(acts,
				fmt.Sprintf("@%s: `openclaw gateway run`, with your providers' keys and whatever tools and "+
					"plugins %s allows",
					a.Name, filepath.Join(a.Workspace, OpenClawFile)))
		case a.Kind == KindAdapter:
			acts = append(acts,
				fmt.Sprintf("@%s: the %s adapter, with your login, reading %s", a.Name, a.Adapter, repository))
		case a.KeyVariable == gatewayTokenVariable: // even a label reaches it, in its instructions
			acts = append(acts,
				fmt.Sprintf("@%s: your own OpenClaw gateway at %s, with its tools, "+
					"on what this config and its other agents tell it", a.Name, a.Address()))
		}
	}
	return acts
}

// Trusted reports whether the user has agreed to all of [Team.WouldRun] for this
// config. The record is in the data directory home, where a stranger cannot put one.
func (t *Team) Trusted(home, repository string) bool {
	record, _ := os.ReadFile(t.trustRecord(home)) // without one, nothing is agreed
	agreed := strings.Split(string(record), "\n")
	return !slices.ContainsFunc(t.WouldRun(repository), func(act string) bool {
		return !slices.Contains(agreed, fingerprint(act))
	})
}

// Trust records the user's agreement to all that [Team.WouldRun] lists.
func (t *Team) Trust(home, repository string) error {
	var record strings.Builder
	for _, act := range t.WouldRun(repository) {
		record.WriteString(fingerprint(act) + "\n")
	}
	return atomicfile.Write(t.trustRecord(home), []byte(record.String()))
}

func (t *Team) trustRecord(home string) string {
	return filepath.Join(home, "chat", "trusted", fingerprint(t.Path))
}

func fingerprint(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
