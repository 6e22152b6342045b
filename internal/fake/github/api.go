package fakegithub

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"
)

const (
	apiPrefix      = "/api/v3"
	defaultPerPage = 30
	maxPerPage     = 100
)

// handler answers a REST call about a repository. It runs under the lock.
type handler func(*Repository, http.ResponseWriter, *http.Request)

func (s *Server) routeAPI(mux *http.ServeMux) {
	const repos = apiPrefix + "/repos/{owner}/{name}"
	for path, handle := range map[string]handler{
		"":                                  (*Repository).getRepository,
		"/branches/{branch...}":             (*Repository).getBranch,
		"/rules/branches/{branch...}":       (*Repository).listRules,
		"/rulesets/{id}":                    (*Repository).getRuleset,
		"/collaborators/{login}/permission": (*Repository).getPermission,
		"/pulls":                            (*Repository).listPulls,
		"/pulls/{number}":                   (*Repository).getPull,
		"/pulls/{number}/files":             onPull((*pull).listFiles),
		"/pulls/{number}/commits":           onPull((*pull).listCommits),
		"/compare/{span}":                   (*Repository).compare,
		"/pulls/{number}/reviews":           listComments(Review),
		"/pulls/{number}/comments":          listComments(Inline),
		"/issues/{number}":                  (*Repository).getIssue,
		"/issues/{number}/comments":         listComments(Conversation),
		"/git/commits/{sha}":                (*Repository).getCommit,
		"/commits/{sha}/check-runs":         (*Repository).listCheckRuns,
		"/commits/{sha}/status":             (*Repository).getCombinedStatus,
		"/actions/runs":                     (*Repository).listRuns,
		"/actions/runs/{id}/jobs":           (*Repository).listJobs,
		"/actions/jobs/{id}":                (*Repository).getJob,
		"/actions/jobs/{id}/logs":           (*Repository).redirectToLog,
	} {
		mux.HandleFunc("GET "+repos+path, s.reading(handle))
	}
	mux.HandleFunc("POST /api/graphql", s.serveGraphQL)
	mux.HandleFunc("GET "+apiPrefix+"/user", s.getUser)
	mux.HandleFunc("POST "+repos+"/pulls", s.writing(CreatePullRequest, (*Repository).createPull))
	mux.HandleFunc("PUT "+repos+"/pulls/{number}/merge", s.writing(MergePullRequest, onPull((*pull).serveMerge)))
	mux.HandleFunc("PATCH "+repos+"/pulls/{number}", s.writing(EditPullRequest, onPull((*pull).edit)))
	mux.HandleFunc("POST "+repos+"/pulls/{number}/requested_reviewers", s.writing(RequestReview, onPull((*pull).requestReviews)))
	mux.HandleFunc("POST "+repos+"/issues/{number}/labels", s.writing(Label, onPull((*pull).addLabels)))
	mux.HandleFunc("DELETE "+repos+"/issues/{number}/labels/{label}", s.writing(Label, onPull((*pull).removeLabel)))
	mux.HandleFunc("POST "+repos+"/issues/{number}/comments", s.writing(Comment, createComment(Conversation)))
	mux.HandleFunc("POST "+repos+"/pulls/{number}/comments/{id}/replies", s.writing(Comment, createComment(Inline)))
	mux.HandleFunc("POST "+repos+"/actions/runs/{id}/rerun-failed-jobs", s.writing(Rerun, (*Repository).rerunFailed))
}

type errorBody struct {
	Message string        `json:"message"`
	Errors  []errorDetail `json:"errors,omitempty"`
	Docs    string        `json:"documentation_url,omitempty"`
}

type errorDetail struct {
	Resource string `json:"resource"`
	Code     string `json:"code"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message,omitempty"`
}

// admit answers a REST call itself, unless it may go ahead. Then it returns the repository.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) *Repository {
	s.mu.Lock()
	defer s.mu.Unlock()
	repo := s.repositories[r.PathValue("owner")+"/"+r.PathValue("name")]
	switch {
	case !s.admitToken(w, r):
	case repo == nil:
		s.charge()
		notFound(w)
	case s.isForbidden(r.URL.Path):
		s.charge()
		reply(w, http.StatusForbidden, errorBody{Message: "Resource not accessible by personal access token"})
	default:
		return repo
	}
	return nil
}

func (s *Server) getUser(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.admitToken(w, r) {
		reply(w, http.StatusOK, user("swarm-keeper"))
	}
}

// admitToken applies what holds for every REST call. It needs the lock.
func (s *Server) admitToken(w http.ResponseWriter, r *http.Request) bool {
	s.calls++
	switch _, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); {
	case s.apiDown:
		http.Error(w, "<html><body>No server is available.</body></html>", http.StatusServiceUnavailable)
	case token != s.validToken:
		reply(w, http.StatusUnauthorized, errorBody{Message: "Bad credentials"})
	case s.limit != nil && (s.limit.Reset.IsZero() || s.limit.Reset.After(time.Now())):
		s.limit.refuse(w)
	default:
		return true
	}
	return false
}

func (s *Server) isForbidden(path string) bool {
	for part, forbidden := range s.forbidden {
		if forbidden && strings.Contains(path, part) {
			return true
		}
	}
	return false
}

// reading serves a GET. Its ETag, like GitHub's, covers the token and the body, and not the Link.
func (s *Server) reading(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		repo := s.admit(w, r)
		if repo == nil {
			return
		}
		answer := httptest.NewRecorder()
		repo.act(func() {
			handle(repo, answer, r)
			if answer.Code == http.StatusOK {
				etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(s.validToken), answer.Body.Bytes()...)))
				w.Header().Set("ETag", etag)
				if r.Header.Get("If-None-Match") == etag {
					answer = httptest.NewRecorder()
					answer.WriteHeader(http.StatusNotModified)
					return
				}
			}
			s.charge()
		})
		replay(w, answer)
	}
}

// writing serves a write, which is read whole before the hook can outlast its client.
func (s *Server) writing(kind WriteKind, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		repo := s.admit(w, r)
		if repo == nil || !bufferBody(w, r) {
			return
		}
		s.write(w, Write{Kind: kind, Repository: repo.fullName}, func(w http.ResponseWriter) bool {
			answer := httptest.NewRecorder()
			repo.act(func() {
				s.charge()
				handle(repo, answer, r)
			})
			replay(w, answer)
			return answer.Code == http.StatusCreated || answer.Code == http.StatusOK
		})
	}
}

// paged returns the page of items that r asks for, never nil, and links to the next.
func paged[Item any](w http.ResponseWriter, r *http.Request, items []Item) []Item {
	query := r.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page")) // GitHub ignores what is no number
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(cmp.Or(max(size, 0), defaultPerPage), maxPerPage), max(number, 1)
	start, end := min((number-1)*size, len(items)), min(number*size, len(items))
	if end < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.EscapedPath(), query.Encode()))
	}
	return append([]Item{}, items[start:end]...)
}

// pathNumber is zero, which names nothing, for what is no number.
func pathNumber(r *http.Request, name string) int64 {
	number, _ := strconv.ParseInt(r.PathValue(name), 10, 64)
	return number
}

// orNull makes a zero value null in JSON.
func orNull[Value comparable](value Value) *Value {
	var zero Value
	if value == zero {
		return nil
	}
	return &value
}

// decode reads a request's JSON, or answers that it cannot.
func decode[Body any](w http.ResponseWriter, r *http.Request, into *Body) bool {
	err := json.NewDecoder(r.Body).Decode(into)
	if err != nil {
		reply(w, http.StatusBadRequest, errorBody{Message: "Problems parsing JSON"})
	}
	return err == nil
}

func notFound(w http.ResponseWriter) { reply(w, http.StatusNotFound, errorBody{Message: "Not Found"}) }

func invalid(w http.ResponseWriter, flaw errorDetail) {
	reply(w, http.StatusUnprocessableEntity, errorBody{Message: "Validation Failed", Errors: []errorDetail{flaw}})
}

func reply[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may be dead
}

func replay(w http.ResponseWriter, recorded *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), recorded.Header())
	w.WriteHeader(recorded.Code)
	_, _ = recorded.Body.WriteTo(w) // the client may be dead
}
