package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
)

const writeContents = "write contents"

const mergeQuery = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    viewerDefaultMergeMethod mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed
    pullRequest(number: $number) {
      id merged baseRefName mergeStateStatus reviewDecision isMergeQueueEnabled isInMergeQueue
    }
  }
}`

const enqueueMutation = `mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId }
}`

// mergeMethod is as the REST API spells it.
type mergeMethod string

const (
	methodMerge  mergeMethod = "merge"
	methodSquash mergeMethod = "squash"
	methodRebase mergeMethod = "rebase"
)

// mergeJSON is what bears on merging a pull request.
type mergeJSON struct {
	// ViewerDefaultMergeMethod is what GitHub's own button would offer the token's user.
	ViewerDefaultMergeMethod                                   string
	MergeCommitAllowed, SquashMergeAllowed, RebaseMergeAllowed bool

	PullRequest struct {
		ID, BaseRefName, MergeStateStatus, ReviewDecision string
		Merged, IsMergeQueueEnabled, IsInMergeQueue       bool
	}
}

func (r Repository) readMerge(ctx context.Context, number int) (mergeJSON, error) {
	c := call{purpose: fmt.Sprintf("tell whether #%d can be merged", number), needs: readPulls}
	data, err := graphQL[struct{ Repository mergeJSON }](ctx, r, c, mergeQuery, r.variablesFor(number))
	return data.Repository, err
}

// MergeRules goes by the reviews where there is a queue, since the rule that requires one can itself show as a block.
func (r Repository) MergeRules(ctx context.Context, number int) (codehost.MergeRules, error) {
	merge, err := r.readMerge(ctx, number)
	pull := merge.PullRequest
	lacksReview := pull.ReviewDecision == "REVIEW_REQUIRED" || pull.ReviewDecision == "CHANGES_REQUESTED"
	return codehost.MergeRules{
		Blocked:  lacksReview || (pull.MergeStateStatus == "BLOCKED" && !pull.IsMergeQueueEnabled),
		HasQueue: pull.IsMergeQueueEnabled, Queued: pull.IsMergeQueueEnabled && (pull.IsInMergeQueue || pull.Merged),
	}, err
}

// Merge asks for the pull request's state first, since GitHub lets an administrator's token past the rules unasked.
func (r Repository) Merge(ctx context.Context, request codehost.MergeRequest) error {
	number, head := request.Number, request.Head
	merge, err := r.readMerge(ctx, number)
	if err != nil {
		return err
	}
	c := call{fmt.Sprintf("/pulls/%d/merge", number), fmt.Sprintf("merge #%d", number), writeContents}
	switch state := merge.PullRequest.MergeStateStatus; {
	case merge.PullRequest.Merged:
		return Info.Errorf(codehost.Refused, "#%d is merged already.", number)
	case merge.PullRequest.IsMergeQueueEnabled:
		_, err := graphQL[json.RawMessage](ctx, r, c, enqueueMutation, struct {
			ID   string `json:"id"`
			Head string `json:"head"`
		}{merge.PullRequest.ID, head})
		return err
	case state == "UNKNOWN":
		return Info.Errorf(codehost.Outage, "GitHub is still working out whether #%d can be merged.", number)
	case state != "CLEAN" && state != "HAS_HOOKS":
		return Info.Errorf(codehost.Refused, "GitHub gives the state of #%d as %s.", number, strings.ToLower(state))
	}
	rules, err := r.rules(ctx, merge.PullRequest.BaseRefName)
	if err != nil {
		return err
	}
	method := merge.method(rules, request.NoRebase)
	if method == methodRebase && request.NoRebase {
		return Info.ErrorOfRebase(number)
	}
	_, err = write[json.RawMessage](ctx, r, http.MethodPut, c, struct {
		Head   string      `json:"sha"`
		Method mergeMethod `json:"merge_method"`
	}{head, method})
	return err
}

// method returns the default method, or another if the repository or a rule of the base does not allow that.
func (m mergeJSON) method(rules []ruleJSON, noRebase bool) mergeMethod {
	preferred := mergeMethod(strings.ToLower(m.ViewerDefaultMergeMethod))
	enabled := map[mergeMethod]bool{
		methodMerge: m.MergeCommitAllowed, methodSquash: m.SquashMergeAllowed, methodRebase: m.RebaseMergeAllowed,
	}
	methods := []mergeMethod{preferred, methodSquash, methodMerge, methodRebase}
	if noRebase && preferred == methodRebase {
		methods = methods[1:]
	}
	for _, method := range methods {
		if enabled[method] && !slices.ContainsFunc(rules, func(rule ruleJSON) bool { return rule.forbids(method) }) {
			return method
		}
	}
	return preferred // GitHub's refusal will say what is wrong
}

func (rule ruleJSON) forbids(method mergeMethod) bool {
	allowed := rule.Parameters.MergeMethods
	return (rule.Type == "required_linear_history" && method == methodMerge) ||
		(len(allowed) > 0 && !slices.Contains(allowed, method))
}
