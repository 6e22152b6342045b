package fakegithub

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// Repository is a repository of the fake. Its methods are the acts of people and
// of other apps. They do not pass the hook of [Server.OnWrite], and may be called
// from it or from any goroutine. One that is impossible fails the test.
type Repository struct {
	// CloneURL has the host of APIURL. Even reading needs the token.
	CloneURL string
	// Dir is the bare repository, for a test to inspect or change directly. Such a
	// change is noticed at the next REST call or act.
	Dir string

	server        *Server
	id            int64
	fullName      string
	defaultBranch string

	heads         map[string]string // commit by branch, which is owner:branch in a fork
	movesSeen     int64
	merges        map[[2]string]string // tree by base and head commit; empty for a conflict
	permissions   map[string]string
	protected     map[string][]string // required checks by branch
	ruled         map[string][]string // likewise, in a ruleset
	branchRule    BranchRule
	mergeRules    MergeRules
	issues        map[int]issueText
	lacksDrafts   bool
	wantsUpToDate bool
	resolved      []int64                           // threads
	pullChecks    map[string]func(PullRequest) bool // by name
	pulls         []*pull
	commentIDs    map[CommentKind]int64
	checkRuns     map[string][]checkRunBody // by commit
	statuses      map[string][]Status       // by commit
	runs          []*run
	ci            ci
}

// CreateRepository makes fullName, which is owner/name, from the branches of the
// local repository at source. Call it from the test's goroutine.
func (s *Server) CreateRepository(fullName, source string) *Repository {
	s.t.Helper()
	repo := &Repository{
		CloneURL: s.url + "/" + fullName + ".git", Dir: s.dir(fullName), server: s, fullName: fullName, movesSeen: -1,
		merges: map[[2]string]string{}, permissions: map[string]string{TokenUser: "admin"},
		protected: map[string][]string{}, ruled: map[string][]string{}, commentIDs: map[CommentKind]int64{},
		checkRuns: map[string][]checkRunBody{}, statuses: map[string][]Status{},
	}
	_, err := s.git(nil, "clone", "--quiet", "--bare", "--template=", "--config=receive.autogc=false",
		"--config=receive.hideRefs=refs/pull", "--config=transfer.hideRefs="+forkRefs, "--", source, repo.Dir)
	if err != nil {
		s.t.Fatal(err)
	}
	hooks := filepath.Join(repo.Dir, "hooks")
	err = errors.Join(os.MkdirAll(hooks, 0o700), os.WriteFile(repo.movesPath(), nil, 0o600),
		os.WriteFile(filepath.Join(hooks, "reference-transaction"), []byte(countMoves), 0o700))
	if err != nil {
		s.t.Fatal(err)
	}
	repo.defaultBranch = strings.TrimPrefix(repo.git("symbolic-ref", "HEAD"), "refs/heads/")
	repo.act(func() { repo.id, s.repositories[fullName] = s.newID(), repo })
	return repo
}

// Rename gives the repository another owner/name. It still answers under the old one, with the new one in its answers.
func (repo *Repository) Rename(fullName string) {
	repo.act(func() {
		repo.fullName, repo.server.repositories[fullName] = fullName, repo
		for _, p := range repo.pulls {
			p.Repository, p.URL = fullName, fmt.Sprintf("%s/pull/%d", repo.url(), p.Number)
		}
	})
}

// Repository returns what [Server.CreateRepository] did, or nil.
func (s *Server) Repository(fullName string) *Repository {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.repositories[fullName]
}

// act runs change under the lock, with the state that git has before and after it.
func (repo *Repository) act(change func()) {
	repo.server.update(func() {
		repo.followRefs()
		change()
		repo.followRefs()
	})
}

// git runs a command that must succeed.
func (repo *Repository) git(args ...string) string { return repo.gitWith(nil, args...) }

func (repo *Repository) gitWith(env []string, args ...string) string {
	output, err := repo.server.git(append(env, "GIT_DIR="+repo.Dir), args...)
	if err != nil {
		repo.server.t.Error(err)
	}
	return output
}

func (repo *Repository) owner() string {
	owner, _, _ := strings.Cut(repo.fullName, "/")
	return owner
}

func (repo *Repository) url() string { return repo.server.url + "/" + repo.fullName }

// SetPermission gives a user "admin", "write" or "read". Without it they have "none".
// A login that ends in "[bot]" is an app's, and the API knows no permission for it.
func (repo *Repository) SetPermission(login, permission string) {
	repo.act(func() { repo.permissions[login] = permission })
}

// The two logins of Copilot: for its comments on lines, and for the reviews around them.
const (
	Copilot         = "Copilot"
	CopilotReviewer = "copilot-pull-request-reviewer[bot]"
)

type userBody struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

func user(login string) userBody {
	if strings.HasSuffix(login, "[bot]") || login == Copilot {
		return userBody{login, "Bot"}
	}
	return userBody{login, "User"}
}

func (repo *Repository) getPermission(w http.ResponseWriter, r *http.Request) {
	login := r.PathValue("login")
	if user(login).Type == "Bot" {
		reply(w, http.StatusNotFound, errorBody{Message: login + " is not a user"})
		return
	}
	reply(w, http.StatusOK, struct {
		Permission string `json:"permission"`
	}{cmp.Or(repo.permissions[login], "none")})
}

type repositoryBody struct {
	ID            int64  `json:"id"`
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
	// Properties has a list for a value, which go-github cannot decode.
	Properties struct {
		Teams []string `json:"teams"`
	} `json:"custom_properties"`
	// Bulk stands for the 5 KB of fields that GitHub sends and nobody reads.
	Bulk string `json:"description"`
}

var bulk = strings.Repeat("x", 5000)

func (repo *Repository) body() *repositoryBody {
	body := &repositoryBody{ID: repo.id, FullName: repo.fullName, DefaultBranch: repo.defaultBranch, Bulk: bulk}
	body.Properties.Teams = []string{"platform", "web"}
	return body
}

func (repo *Repository) getRepository(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, repo.body())
}
