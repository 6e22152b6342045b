// Package codehosttest is the conformance suite that every code host adapter runs.
package codehosttest

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
)

// patience is how long a host may take to work something out. It measures nothing.
const patience = time.Minute

// World is a repository on a server, with a default branch called main, and the people who use it.
type World struct {
	// Token may write to the repository.
	Token, CloneURL string
	// Writer may push. Reader is a collaborator who may not, and Outsider is no collaborator.
	Writer, Reader, Outsider string
	// Open returns the adapter under test with a token, which may be empty or wrong.
	Open func(token string) codehost.Host
	Actions
}

// Actions are what people and CI do at the server. Each fails the test if it cannot be done.
type Actions interface {
	// Push commits files, by path, and returns the commit. A new branch starts from main.
	Push(branch string, files map[string]string) (sha string)
	DeleteBranch(branch string)
	// Require has the protection of main require a check.
	Require(check string)
	// RequireApproval has the protection of main require one. The token's user is an administrator from then on.
	RequireApproval()
	// SetStatus reports "pending", "success" or "failure" on a commit, in place of any status with that name.
	SetStatus(sha, name, state string)

	Comment(login string, number int, body string)
	CommentInline(login string, number int, path string, line int, body string)
	Review(login string, number int, verdict codehost.ReviewState, body string)
	// Resolve has Writer mark an inline thread as resolved.
	Resolve(thread int64)
	// CreateLabel adds a label to the repository.
	CreateLabel(name string)
	Merge(number int)
	Close(number int)
	// Reviewers returns the people who have been asked to review a pull request.
	Reviewers(number int) []string
}

// fixture is a world, and its repository through the adapter.
type fixture struct {
	World
	t     *testing.T
	hosts codehost.Hosts
	repo  codehost.Repo
}

// Run runs the suite. Each of its tests gets a new world, and they run in parallel.
func Run(t *testing.T, newWorld func(*testing.T) World) {
	t.Helper()
	for name, test := range map[string]func(fixture){
		"NamesAndAccess":                     testNamesAndAccess,
		"OpenIsSafeToRepeat":                 testOpenIsSafeToRepeat,
		"PullsAreFoundAfterTheyEnd":          testPullsAreFoundAfterTheyEnd,
		"EditsAreSafeToRepeat":               testEditsAreSafeToRepeat,
		"ResolvedThreadsAndStandingVerdicts": testResolvedThreadsAndStandingVerdicts,
		"OnlyTheExpectedHeadIsMerged":        testOnlyTheExpectedHeadIsMerged,
		"AStackIsRetargeted":                 testAStackIsRetargeted,
		"CommitsAreListedAfterTheEnd":        testCommitsAreListedAfterTheEnd,
		"ConflictsAreFound":                  testConflictsAreFound,
		"ChecksGiveOneVerdict":               testChecksGiveOneVerdict,
		"CommentsAreReadAndAnsweredOnce":     testCommentsAreReadAndAnsweredOnce,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world := newWorld(t)
			hosts := codehost.Hosts{world.Open(world.Token)}
			repo, ok := hosts.Repo(world.CloneURL)
			if !ok {
				t.Fatalf("%s is not on the host", world.CloneURL)
			}
			test(fixture{World: world, t: t, hosts: hosts, repo: repo})
		})
	}
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func equal[Value any](f fixture, what string, got, want Value) {
	f.t.Helper()
	if !reflect.DeepEqual(got, want) {
		f.t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (f fixture) wantError(what string, err error, kind codehost.ErrorKind) {
	f.t.Helper()
	failure, ok := errors.AsType[*codehost.Error](err)
	if !ok || failure.Kind != kind || failure.Host != f.repo.Info() || failure.Message == "" {
		f.t.Errorf("%s: got %#v, want the host's error of kind %d", what, err, kind)
	}
}

// open pushes a branch that adds a.txt, and opens a pull request from it.
func (f fixture) open(branch string) codehost.Pull {
	f.t.Helper()
	f.Push(branch, map[string]string{"a.txt": "one\ntwo\n"})
	url, err := f.repo.Open(f.t.Context(), codehost.PullRequest{Head: branch, Base: "main", Title: "Title"})
	f.check(err)
	_, number, _ := f.hosts.ParsePullURL(url)
	return f.pull(number)
}

func (f fixture) pull(number int) codehost.Pull {
	f.t.Helper()
	pull, err := f.repo.Pull(f.t.Context(), number)
	f.check(err)
	return pull
}

// settledConflict polls, since no host signals that it has worked a conflict out.
func (f fixture) settledConflict(number int) codehost.Conflict {
	f.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if conflict := f.pull(number).Conflict; conflict != codehost.ConflictUnknown {
			return conflict
		}
	}
	return codehost.ConflictUnknown
}
