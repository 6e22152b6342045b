package tracker

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/store"
)

func TestAnEndorsementCoversTheTextThatItWasFirstSeenWith(t *testing.T) {
	t.Parallel()
	var memory store.IssueMemory
	for _, read := range []struct {
		what, title, body string
		endorsement       *Endorsement
		want              string
	}{
		{"where only members write", "A", "a", nil, ""},
		{"labelled by an outsider", "A", "a", &Endorsement{}, "was not added by"},
		{"labelled by a writer", "A", "a", &Endorsement{ID: "1", OutsiderCanEdit: true}, ""},
		{"with a new body", "A", "b", &Endorsement{ID: "1", OutsiderCanEdit: true}, "has changed"},
		{"read without its history", "A", "b", &Endorsement{}, "was not added by"},
		{"and with it again", "A", "b", &Endorsement{ID: "1", OutsiderCanEdit: true}, "has changed"},
		{"labelled anew", "A", "b", &Endorsement{ID: "2", OutsiderCanEdit: true}, ""},
		{"with a new title", "B", "b", &Endorsement{ID: "2", OutsiderCanEdit: true}, "has changed"},
		{"once its author may write", "B", "b", &Endorsement{ID: "2"}, ""},
	} {
		issue := Issue{Title: read.title, Body: read.body, Endorsement: read.endorsement}
		noteEndorsement(&memory, issue)
		got := objectionTo(issue, memory, "swarm").Text
		if (got == "") != (read.want == "") || !strings.Contains(got, read.want) {
			t.Errorf("%s: got %q, want %q", read.what, got, read.want)
		}
	}
}
