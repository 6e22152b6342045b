package fakegithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxTitleRunes = 256
	maxBodyRunes  = 65536
)

// PullRequest is an open pull request.
type PullRequest struct {
	// Repository is owner/name.
	Repository  string
	Number      int
	URL         string
	Head, Base  string
	Title, Body string
}

// PullRequests returns those of every repository, oldest first.
func (s *Server) PullRequests() []PullRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pulls)
}

type pullBody struct {
	Number int        `json:"number"`
	URL    string     `json:"html_url"`
	State  string     `json:"state"`
	Title  string     `json:"title"`
	Body   string     `json:"body"`
	Head   branchBody `json:"head"`
	Base   branchBody `json:"base"`
}

type branchBody struct {
	Ref string `json:"ref"`
}

func (p PullRequest) body() pullBody {
	return pullBody{Number: p.Number, URL: p.URL, State: "open", Title: p.Title, Body: p.Body, Head: branchBody{p.Head}, Base: branchBody{p.Base}}
}

func (s *Server) listPulls(w http.ResponseWriter, r *http.Request, fullName string) {
	head, base := r.FormValue("head"), r.FormValue("base")
	found := []pullBody{}
	for _, pull := range slices.Backward(s.PullRequests()) {
		// GitHub ignores a head that does not name its owner.
		headFits := !strings.Contains(head, ":") || head == r.PathValue("owner")+":"+pull.Head
		if pull.Repository == fullName && headFits && (base == "" || base == pull.Base) && r.FormValue("state") != "closed" {
			found = append(found, pull.body())
		}
	}
	reply(w, http.StatusOK, found)
}

func (s *Server) createPull(w http.ResponseWriter, r *http.Request, fullName string) {
	var asked struct{ Head, Base, Title, Body string }
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		reply(w, http.StatusBadRequest, errorBody{Message: "Problems parsing JSON"})
		return
	}
	pull := PullRequest{
		Repository: fullName, Head: strings.TrimPrefix(asked.Head, r.PathValue("owner")+":"),
		Base: asked.Base, Title: asked.Title, Body: asked.Body,
	}
	s.write(w, Write{Kind: CreatePullRequest, Repository: fullName}, func(w http.ResponseWriter) bool {
		flaw := s.findFlaw(pull)
		if flaw == nil {
			s.update(func() { flaw = s.add(&pull) })
		}
		if flaw != nil {
			flaw.Resource = "PullRequest"
			reply(w, http.StatusUnprocessableEntity, errorBody{Message: "Validation Failed", Errors: []errorDetail{*flaw}})
			return false
		}
		reply(w, http.StatusCreated, pull.body())
		return true
	})
}

func (s *Server) findFlaw(pull PullRequest) *errorDetail {
	switch {
	case !s.hasBranch(pull.Repository, pull.Base):
		return &errorDetail{Code: "invalid", Field: "base"}
	case !s.hasBranch(pull.Repository, pull.Head):
		return &errorDetail{Code: "invalid", Field: "head"}
	case strings.TrimSpace(pull.Title) == "":
		return &errorDetail{Code: "missing_field", Field: "title"}
	case utf8.RuneCountInString(pull.Title) > maxTitleRunes:
		return &errorDetail{Code: "custom", Field: "title", Message: fmt.Sprintf("title is too long (maximum is %d characters)", maxTitleRunes)}
	case utf8.RuneCountInString(pull.Body) > maxBodyRunes:
		return &errorDetail{Code: "custom", Field: "body", Message: fmt.Sprintf("body is too long (maximum is %d characters)", maxBodyRunes)}
	case !s.isAhead(pull.Repository, pull.Head, pull.Base):
		return &errorDetail{Code: "custom", Message: fmt.Sprintf("No commits between %s and %s", pull.Base, pull.Head)}
	}
	return nil
}

// add numbers and stores pull, unless it is a duplicate. The caller holds the lock.
func (s *Server) add(pull *PullRequest) *errorDetail {
	pull.Number = 1
	for _, other := range s.pulls {
		if other.Repository != pull.Repository {
			continue
		}
		if other.Head == pull.Head && other.Base == pull.Base {
			owner, _, _ := strings.Cut(pull.Repository, "/")
			return &errorDetail{Code: "custom", Message: fmt.Sprintf("A pull request already exists for %s:%s.", owner, pull.Head)}
		}
		pull.Number++
	}
	pull.URL = fmt.Sprintf("%s/%s/pull/%d", s.url, pull.Repository, pull.Number)
	s.pulls = append(s.pulls, *pull)
	return nil
}
