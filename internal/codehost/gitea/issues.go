package gitea

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

// Issue implements [codehost.IssueReader].
func (r repo) Issue(ctx context.Context, number int) (codehost.Issue, error) {
	call := r.api.Call(fmt.Sprintf("/issues/%d", number), fmt.Sprintf("read #%d", number))
	answer, err := api.Get[codehost.IssueJSON](ctx, r.api.Client, call)
	return answer.Issue(), err
}
