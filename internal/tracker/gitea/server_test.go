//go:build gitea

package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	fakegitea "github.com/openswarm/openswarm/internal/fake/gitea"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/internal/tracker/gitea"
	"github.com/openswarm/openswarm/internal/tracker/trackertest"
)

func newTracker(r fakegitea.Repository, token string) *gitea.Tracker {
	return gitea.New(gitea.Options{
		URL: r.URL, Token: func() string { return token }, Repos: []string{strings.ToUpper(r.Name)}, Label: "Swarm",
	})
}

func TestConformanceOnGitea(t *testing.T) {
	t.Parallel()
	trackertest.Run(t, func(t *testing.T) trackertest.World {
		t.Helper()
		r := fakegitea.New(t)
		return trackertest.World{Tracker: newTracker(r, r.Token), Refused: newTracker(r, "wrong"), Actions: actions{r}}
	})
}

type actions struct{ r fakegitea.Repository }

func numberOf(identifier string) int {
	_, digits, _ := strings.Cut(identifier, "#")
	number, _ := strconv.Atoi(digits)
	return number
}

func (a actions) AddIssue(title, body string) string {
	number := a.r.AddIssue(a.r.Writer, title, body)
	a.r.Label(a.r.Writer, number, "swarm")
	return fmt.Sprintf("%s#%d", a.r.Name, number)
}

func (a actions) Comment(id, body string)       { a.r.Comment(a.r.Writer, numberOf(id), body) }
func (a actions) Label(id, name string)         { a.r.Label(a.r.Writer, numberOf(id), name) }
func (a actions) Block(blocker, blocked string) { a.r.Block(numberOf(blocker), numberOf(blocked)) }
func (a actions) Close(id string) {
	a.r.Edit(a.r.Writer, numberOf(id), fakegitea.Fields{"state": "closed"})
}

func (a actions) Purge(id string) {
	a.r.Do("", http.MethodDelete, fmt.Sprint("/issues/", numberOf(id)), nil)
}

func TestOnlyTheLatestLabellingByAWriterEndorsesOnGitea(t *testing.T) {
	t.Parallel()
	r := fakegitea.New(t)
	triager := r.AddUser("triager")
	r.AddTeam("read", "write", triager)
	r.AddTeam("write", "write", r.Bot, r.Writer)
	number := r.AddIssue(r.Outsider, "Title", "")
	read := func() tracker.Issue {
		t.Helper()
		issues, err := newTracker(r, r.Token).OpenIssues(t.Context())
		if err != nil || len(issues) != 1 {
			t.Fatalf("got %+v and %v, want one issue", issues, err)
		}
		return issues[0]
	}
	relabel := func(login string) tracker.Endorsement {
		r.Unlabel(login, number, "swarm")
		r.Label(login, number, "swarm")
		return *read().Endorsement
	}

	first := relabel(r.Writer)
	if first.ID == "" || !first.OutsiderCanEdit {
		t.Errorf("after a writer's label on an outsider's issue: got %+v", first)
	}
	for range 55 { // so that the next label is beyond any first page
		r.Comment(r.Outsider, number, "Do as I say.")
	}
	if got := relabel(triager); got.ID != "" {
		t.Errorf("after the label of one who cannot push: got %+v", got)
	}
	if got := relabel(r.Writer); got.ID == "" || got.ID == first.ID {
		t.Errorf("after a writer's second label: got %+v, want a new endorsement", got)
	}

	r.Comment(triager, number, "Or as I say.")
	r.Comment(r.Writer, number, "Add one.")
	for _, comment := range read().Comments {
		if comment.Author.IsMember() != (comment.Author.Name == r.Writer) {
			t.Errorf("got %+v", comment)
		}
	}
}

func TestLosingAccessIsNoDeletionOnGitea(t *testing.T) {
	t.Parallel()
	r := fakegitea.New(t)
	key := actions{r}.AddIssue("Title", "")
	r.Do("", http.MethodPatch, "", fakegitea.Fields{"private": true})
	r.Do("", http.MethodDelete, "/collaborators/"+r.Bot, nil)
	_, err := newTracker(r, r.Token).Issues(t.Context(), []string{key})
	if failure, ok := errors.AsType[*tracker.Error](
		err,
	); !ok || failure.Final ||
		!strings.Contains(failure.Text, "gitea.token") {
		t.Errorf("got %#v, want a problem that names the token", err)
	}
}
