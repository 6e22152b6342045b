package github

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
)

// threadsQuery is GraphQL, since the REST API does not tell which threads are resolved.
const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
    }
  } }
}`

type threadsRequest struct {
	Query     string `json:"query"`
	Variables struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
		After  string `json:"after,omitempty"`
	} `json:"variables"`
}

type threadsAnswer struct {
	Data struct {
		Repository struct {
			PullRequest struct {
				ReviewThreads struct {
					PageInfo struct {
						HasNextPage bool
						EndCursor   string
					}
					Nodes []threadJSON
				}
			}
		}
	}
	// Errors come with the status 200.
	Errors []struct{ Type, Message string }
}

type threadJSON struct {
	IsResolved bool
	Comments   struct {
		Nodes []struct {
			ID int64 `json:"fullDatabaseId,string"`
		}
	}
}

// ResolvedThreads returns the id of the first comment of each resolved thread.
func (r Repository) ResolvedThreads(ctx context.Context, number int) ([]int64, error) {
	c := call{"graphql", fmt.Sprintf("read the threads of #%d in %s", number, r.name), readPulls}
	if strings.HasSuffix(r.account.api.BaseURL.Path, "/v3/") { // as on Enterprise Server
		c.path = "../graphql"
	}
	request := threadsRequest{Query: threadsQuery}
	request.Variables.Owner, request.Variables.Name, _ = strings.Cut(r.name, "/")
	request.Variables.Number = number
	var resolved []int64
	for range maxPages {
		answer, err := post[threadsAnswer](ctx, Repository{account: r.account}, c, request)
		if err != nil {
			return nil, err
		}
		if len(answer.Errors) > 0 {
			kind := codehost.Refused
			if answer.Errors[0].Type == "RATE_LIMITED" {
				kind = codehost.Outage
			}
			return nil, Info.Errorf(kind, "GitHub failed to %s (%s).", c.purpose, answer.Errors[0].Message)
		}
		threads := answer.Data.Repository.PullRequest.ReviewThreads
		for _, thread := range threads.Nodes {
			if thread.IsResolved && len(thread.Comments.Nodes) > 0 {
				resolved = append(resolved, thread.Comments.Nodes[0].ID)
			}
		}
		if !threads.PageInfo.HasNextPage {
			break
		}
		request.Variables.After = threads.PageInfo.EndCursor
	}
	return resolved, nil
}
