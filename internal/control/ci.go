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
	pulls, pullsErr := s.Pulls(ctx)
	var lines CI
	for _, r := range repositories {
		if r.Branch != "" {
			lines = append(lines, fmt.Sprintf("%s %s: %s", r.Name, r.Branch, describeCI(r.CI.State, r.CI.Failed)))
		}
		if r.Unread != "" {
			lines = append(lines, fmt.Sprintf("%s cannot be read now, so its lines may be out of date: %s", r.Name, r.Unread))
		}
	}
	for _, p := range pulls {
		lines = append(lines, fmt.Sprintf("%s#%d: %s%s", p.Repository, p.Number, describeCI(p.CI, p.FailedChecks), p.caveat()))
	}
	if len(lines) == 0 {
		const none = "No CI is being watched. List repositories in %s to hear of their default branches."
		lines = CI{fmt.Sprintf(none, s.hosts.ReposKeys())}
	}
	return lines, errors.Join(err, pullsErr)
}
