package github

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/codehost"
)

// Issue implements [codehost.IssueReader].
func (r Repository) Issue(ctx context.Context, number int) (codehost.Issue, error) {
	answer, _, err := get[codehost.IssueJSON](ctx, r, call{fmt.Sprintf("/issues/%d", number), fmt.Sprintf("read #%d", number), "read issues"})
	return answer.Issue(), err
}
