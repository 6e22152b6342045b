package fakegithub

import (
	"net/http"
	"slices"
	"strings"
)

// nested is a JSON object with one field.
type nested[Value any] map[string]Value

// serveGraphQL answers the operations that it knows, each about one pull request.
func (s *Server) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		Query     string
		Variables struct {
			Owner, Name, After, ID, Head string
			Number                       int64
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.admitToken(w, r) || !decode(w, r, &sent) {
		return
	}
	asked := sent.Variables
	var p *pull
	if repo := s.repositories[asked.Owner+"/"+asked.Name]; repo != nil {
		p = repo.find(asked.Number)
	} else if i := slices.IndexFunc(s.pulls, func(p *pull) bool { return p.URL == asked.ID }); i >= 0 {
		p = s.pulls[i]
	}
	if p == nil || s.isForbidden(r.URL.Path) {
		failQuery(w, "NOT_FOUND", "Could not resolve to a PullRequest.")
		return
	}
	p.repo.followRefs()
	switch {
	case strings.Contains(sent.Query, "reviewThreads("):
		reply(w, http.StatusOK, nested[nested[nested[nested[threadsBody]]]]{
			"data": {"repository": {"pullRequest": {"reviewThreads": p.threadsAfter(asked.After)}}},
		})
	case strings.Contains(sent.Query, "mergeStateStatus"):
		reply(w, http.StatusOK, nested[nested[mergeBody]]{"data": {"repository": p.mergeBody()}})
	case strings.Contains(sent.Query, "enqueuePullRequest("):
		p.enqueue(w, asked.Head)
	default:
		s.t.Errorf("an unknown GraphQL operation: %s", sent.Query)
	}
}

func failQuery(w http.ResponseWriter, kind, message string) {
	reply(w, http.StatusOK, nested[[]nested[string]]{"errors": {{"type": kind, "message": message}}})
}
