package fakegithub

import (
	"slices"
	"strconv"
)

// threadsPerPage is lower than GitHub's limit, so that a few threads make a client turn pages.
const threadsPerPage = 2

// Resolve marks an inline thread as resolved.
func (repo *Repository) Resolve(thread int64) {
	repo.act(func() { repo.resolved = append(repo.resolved, thread) })
}

type threadBody struct {
	IsResolved bool `json:"isResolved"`
	Comments   struct {
		Nodes [1]struct {
			ID int64 `json:"fullDatabaseId,string"`
		} `json:"nodes"`
	} `json:"comments"`
}

type threadsBody struct {
	PageInfo struct {
		HasNextPage bool   `json:"hasNextPage"`
		EndCursor   string `json:"endCursor"`
	} `json:"pageInfo"`
	Nodes []threadBody `json:"nodes"`
}

func (p *pull) threadsAfter(cursor string) (page threadsBody) {
	after, _ := strconv.ParseInt(cursor, 10, 64) // no cursor means the start
	for _, c := range p.comments {
		if c.Kind != Inline || c.ReplyTo != 0 || c.ID <= after {
			continue
		}
		if len(page.Nodes) == threadsPerPage {
			page.PageInfo.HasNextPage = true
			break
		}
		thread := threadBody{IsResolved: slices.Contains(p.repo.resolved, c.ID)}
		thread.Comments.Nodes[0].ID = c.ID
		page.Nodes, page.PageInfo.EndCursor = append(page.Nodes, thread), strconv.FormatInt(c.ID, 10)
	}
	return page
}
