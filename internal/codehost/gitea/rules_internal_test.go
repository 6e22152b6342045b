package gitea

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

// The real server cannot be made slow at will, so this one only compares commits.
func TestAConflictCountsOnceItHasStoodAndFitsTheFiles(t *testing.T) {
	t.Parallel()
	// Each commit is named after the file that it has changed, and the base "merged" is part of the head.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, to, _ := strings.Cut(r.URL.Path, "...")
		if to == "merged" {
			fmt.Fprint(w, `{"commits": []}`)
			return
		}
		fmt.Fprintf(w, `{"commits": [{"files": [{"filename": %q}]}]}`, to)
	}))
	t.Cleanup(server.Close)
	r := repo{api: api.Repository{Client: api.Client{URL: server.URL}, Name: "acme/api"}, sightings: newSightings()}
	start := time.Now()
	for _, read := range []struct {
		what             string
		second           int
		base             string
		mergeable, draft bool
		want             codehost.Conflict
	}{
		{"at first", 0, "b.go", true, false, codehost.ConflictUnknown},
		{"while it checks", 2, "b.go", false, false, codehost.ConflictUnknown},
		{"while it checks slowly", 60, "b.go", false, false, codehost.ConflictUnknown},
		{"though no file explains it", 602, "b.go", false, false, codehost.InConflict},
		{"just after a change of mind", 606, "b.go", true, false, codehost.ConflictUnknown},
		{"settled", 611, "b.go", true, false, codehost.NoConflict},
		{"its old answer after a push", 660, "a.go", true, false, codehost.ConflictUnknown},
		{"its new answer", 662, "a.go", false, false, codehost.ConflictUnknown},
		{"too soon", 666, "a.go", false, false, codehost.ConflictUnknown},
		{"settled again", 667, "a.go", false, false, codehost.InConflict},
		{"after the base was merged in", 700, "merged", false, false, codehost.ConflictUnknown},
		{"its old answer for long", 760, "merged", false, false, codehost.NoConflict},
		{"as a draft", 999, "a.go", false, true, codehost.NoConflict},
	} {
		pull := pullJSON{
			State: stateOpen, Head: endJSON{SHA: "a.go"}, Base: endJSON{SHA: read.base},
			Mergeable: read.mergeable, Draft: read.draft,
		}
		got, err := r.conflict(t.Context(), pull, start.Add(time.Duration(read.second)*time.Second))
		if err != nil || got != read.want {
			t.Errorf("%s: got %d and %v, want %d", read.what, got, err, read.want)
		}
	}
}

// The real server gives such an answer only if a merge falls between two of its queries.
func TestAMergeDuringAReadIsNotTakenForAClose(t *testing.T) {
	t.Parallel()
	for mergedLater, want := range map[bool]codehost.PullState{true: codehost.PullMerged, false: codehost.PullClosed} {
		var reads atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"number": 2, "state": "closed", "merged": %t}`, reads.Add(1) > 1 && mergedLater)
		}))
		t.Cleanup(server.Close)
		r := repo{api: api.Repository{Client: api.Client{URL: server.URL}, Name: "acme/api"}, sightings: newSightings()}
		if pull, err := r.Pull(t.Context(), 2); err != nil || pull.State != want {
			t.Errorf("got %v and %v, want %v", pull.State, err, want)
		}
	}
}

func TestRequiredChecksArePatterns(t *testing.T) {
	t.Parallel()
	checks := []codehost.Check{{Name: "CI / test (pull_request)"}, {Name: "lint"}}
	patterns := []string{"*", "CI*", "CI / test (pull_request)", "{lint,vet}", "build", "CI / build*"}
	if got, want := unmatched(patterns, checks), patterns[4:]; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPullRequestWithoutABranchCountsAsAFork(t *testing.T) {
	t.Parallel()
	head := endJSON{Label: "main", Ref: "refs/pull/3/head"}
	if !(pullJSON{State: stateOpen, Head: head}).pull().Fork {
		t.Error("a repair would be pushed to a branch that is not the pull request's")
	}
}
