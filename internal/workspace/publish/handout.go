package publish

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
)

// HandOut creates a branch with the commit in the request's checkout, and returns its name. The name gets a number if
// it is taken. Unlike [Publisher.Push] it keeps no record, so no later push replaces the branch.
// Work that changes nothing needs no commit, and its branch is at the parent.
func (p Publisher) HandOut(ctx context.Context, req Request) (branch string, err error) {
	commit := req.Parent
	if req.Tree != p.Base.Tree {
		commit, err = p.prepareCommit(ctx, req)
		if err != nil {
			return "", err
		}
	}
	to, options := req.destination()
	for _, branch := range namesLike(req.Branch) {
		report, err := p.push(ctx, to, options, commit, pushed{branch: branch})
		if err == nil {
			return branch, nil
		}
		if !strings.Contains(report, staleLease) {
			return "", rejection(branch, report, err)
		}
	}
	return "", namesAreTaken(req.Branch)
}

// namesLike returns the names to try for a branch: its own, and then numbered ones.
func namesLike(branch string) []string {
	names := []string{branch}
	for n := 2; n <= maxBranchNames; n++ {
		names = append(names, fmt.Sprintf("%s-%d", branch, n))
	}
	return names
}

func namesAreTaken(branch string) error {
	return &git.RefusedError{
		Reason: fmt.Sprintf("%s and %d numbered branches like it already exist; delete some", branch, maxBranchNames-1),
	}
}
