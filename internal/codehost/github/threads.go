package github

import (
	"context"
	"fmt"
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

type threadsData struct {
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
	c := call{purpose: fmt.Sprintf("read the threads of #%d", number), needs: readPulls}
	variables := r.variablesFor(number)
	var resolved []int64
	for range maxPages {
		data, err := graphQL[threadsData](ctx, r, c, threadsQuery, variables)
		if err != nil {
			return nil, err
		}
		threads := data.Repository.PullRequest.ReviewThreads
		for _, thread := range threads.Nodes {
			if thread.IsResolved && len(thread.Comments.Nodes) > 0 {
				resolved = append(resolved, thread.Comments.Nodes[0].ID)
			}
		}
		if !threads.PageInfo.HasNextPage {
			break
		}
		variables.After = threads.PageInfo.EndCursor
	}
	return resolved, nil
}
