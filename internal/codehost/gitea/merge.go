package gitea

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

// MergeRules has nothing to ask: Gitea has no queue, and tells of its rules only by refusing a merge.
func (r repo) MergeRules(context.Context, int) (codehost.MergeRules, error) {
	return codehost.MergeRules{}, nil
}

// Merge never sends force_merge, without which Gitea holds administrators to the rules too.
func (r repo) Merge(ctx context.Context, request codehost.MergeRequest) error {
	number := request.Number
	details, err := r.api.Details(ctx)
	if err != nil {
		return err
	}
	style := details.MergeStyle
	switch {
	case !request.NoRebase || !strings.HasPrefix(style, "rebase"):
	case details.AllowsSquash:
		style = "squash"
	case details.AllowsMergeCommits:
		style = "merge"
	default:
		return api.Info.ErrorOfRebase(number)
	}
	call := r.api.Call(fmt.Sprintf("/pulls/%d/merge", number), fmt.Sprintf("merge #%d", number))
	err = api.Submit(ctx, r.api.Client, http.MethodPost, call, struct {
		Style        string `json:"Do"`
		Head         string `json:"head_commit_id"`
		DeleteBranch bool   `json:"delete_branch_after_merge"`
	}{style, request.Head, details.DeletesMergedBranches})
	// Only its words tell that Gitea is still checking the pull request.
	if codehost.IsKind(err, codehost.Refused) && strings.Contains(err.Error(), "try again later") {
		return api.Info.Errorf(codehost.Outage, "Gitea is still working out whether #%d can be merged.", number)
	}
	return err
}
