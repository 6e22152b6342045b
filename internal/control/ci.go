package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// CI has a line on each default branch and pull request that is watched,
// or a single line that says that nothing is watched.
type CI []string

func (c CI) String() string { return strings.Join(c, "\n") }

// CI returns how the checks stood at the daemon's last look.
func (s *Service) CI(ctx context.Context) (CI, error) {
	repositories, err := s.store.Repositories(ctx)
	pulls, pullsErr := s.store.OpenPulls(ctx)
	var lines CI
	for _, r := range repositories {
		if r.Branch != "" {
			lines = append(lines, fmt.Sprintf("%s %s: %s", r.Name, r.Branch, describeCI(r.CI.State, r.CI.Failed)))
		}
	}
	for _, p := range pulls {
		lines = append(lines, fmt.Sprintf("%s: %s", p.ID, describeCI(p.CI.State, p.CI.Failed)))
	}
	if len(lines) == 0 {
		const none = "No CI is being watched. List repositories in %s to hear of their default branches."
		lines = CI{fmt.Sprintf(none, s.hosts.ReposKeys())}
	}
	return lines, errors.Join(err, pullsErr)
}
