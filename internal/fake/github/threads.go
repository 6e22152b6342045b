package fakegithub

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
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

// nested is a JSON object with one field.
type nested[Value any] map[string]Value

// serveGraphQL answers the one query that it knows, for the review threads of a pull request.
func (s *Server) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		Query     string
		Variables struct {
			Owner, Name, After string
			Number             int64
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.admitToken(w, r) || !decode(w, r, &sent) {
		return
	}
	asked := sent.Variables
	repo := s.repositories[asked.Owner+"/"+asked.Name]
	if repo == nil || repo.find(asked.Number) == nil || !strings.Contains(sent.Query, "reviewThreads(") || s.isForbidden(r.URL.Path) {
		type failure struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		}
		reply(w, http.StatusOK, nested[[]failure]{"errors": {{"NOT_FOUND", "Could not resolve to a PullRequest."}}})
		return
	}
	page := repo.find(asked.Number).threadsAfter(asked.After)
	reply(w, http.StatusOK, nested[nested[nested[nested[threadsBody]]]]{
		"data": {"repository": {"pullRequest": {"reviewThreads": page}}},
	})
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
