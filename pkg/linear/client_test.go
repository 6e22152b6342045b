package linear_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/linear"
)

type fixture struct {
	t      *testing.T
	server *fakelinear.Server
	client *linear.Client
}

func setup(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	server := fakelinear.New(t)
	return fixture{t, server, linear.NewClient(linear.Config{APIKey: server.APIKey, URL: server.URL})}
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) team(key string) linear.Team {
	f.t.Helper()
	teams, err := f.client.Teams(f.t.Context(), []string{key})
	f.must(err)
	return teams[0]
}

// add creates an issue, and returns it as the client reads it.
func (f fixture) add(issue fakelinear.Issue) linear.Issue {
	f.t.Helper()
	issues, err := f.client.Issues(f.t.Context(), []string{f.server.AddIssue(issue).ID})
	f.must(err)
	return issues[0]
}

func TestTeamsByKeyOrID(t *testing.T) {
	f := setup(t)
	opsID := f.server.AddTeam("OPS", fakelinear.UsualStates()...)
	for i := range 110 {
		f.server.AddTeam(fmt.Sprint("T", i))
	}
	teams, err := f.client.Teams(t.Context(), []string{" eng ", opsID, "ENG"})
	f.must(err)
	if len(teams) != 2 || teams[0].Key != "ENG" || teams[1].Key != "OPS" || teams[1].ID != opsID {
		t.Fatalf("got %+v, want ENG and OPS", teams)
	}
	same := func(got linear.State, want fakelinear.State) bool {
		return got.Name == want.Name && string(got.Type) == want.Type
	}
	if !slices.EqualFunc(teams[1].States, fakelinear.UsualStates(), same) {
		t.Errorf("got the states %+v, want the usual ones in order", teams[1].States)
	}

	_, err = f.client.Teams(t.Context(), []string{"Engineering"})
	if failure := failureOf(t, err); failure.Kind != linear.NotFound || !strings.Contains(failure.Message, `"Engineering"; the API key can see ENG, OPS`) {
		t.Errorf("got %+v, want the unknown team and the known ones named", failure)
	}
}

func TestOpenIssuesCostOneRequestForEachFifty(t *testing.T) {
	f := setup(t)
	f.server.AddTeam("OPS", fakelinear.UsualStates()...)
	var want []string
	for i := range 120 {
		want = append(want, f.server.AddIssue(fakelinear.Issue{State: []string{"Todo", "In Progress", "In Review"}[i%3], Labels: []string{"bug"}}).ID)
	}
	for _, other := range []fakelinear.Issue{{State: "Backlog"}, {State: "Done"}, {Team: "OPS"}, {Archived: true}} {
		f.server.AddIssue(other)
	}
	team := f.team("ENG")
	before := f.server.Requests()
	issues, err := f.client.OpenIssues(t.Context(), []string{team.ID})
	f.must(err)
	if got, requests := sortedIDs(issues), f.server.Requests()-before; !slices.Equal(got, slices.Sorted(slices.Values(want))) || requests != 3 {
		t.Errorf("got %d issues in %d requests, want the 120 open ones in 3", len(got), requests)
	}
}

func sortedIDs(issues []linear.Issue) []string {
	var ids []string
	for _, issue := range issues {
		ids = append(ids, issue.ID)
	}
	slices.Sort(ids)
	return ids
}

func TestIssuesByIDIncludeTheTrashAndOmitTheMissing(t *testing.T) {
	f := setup(t)
	var ids []string
	for range 70 {
		ids = append(ids, f.server.AddIssue(fakelinear.Issue{}).ID)
	}
	f.server.Delete(ids[0])
	issues, err := f.client.Issues(t.Context(), append([]string{uuid.NewString()}, ids...))
	f.must(err)
	if !slices.Equal(sortedIDs(issues), slices.Sorted(slices.Values(ids))) || f.server.Requests() != 2 {
		t.Errorf("got %d issues in %d requests, want 70 in 2", len(issues), f.server.Requests())
	}
	for _, issue := range issues {
		if issue.Archived != (issue.ID == ids[0]) {
			t.Errorf("%s has Archived %t", issue.Identifier, issue.Archived)
		}
	}
}

func TestLongListsInAnIssueAreReadToTheirEnd(t *testing.T) {
	f := setup(t)
	var long fakelinear.Issue
	for i := range 130 {
		long.Labels = append(long.Labels, fmt.Sprint("label ", i))
		long.BlockedBy = append(long.BlockedBy, f.server.AddIssue(fakelinear.Issue{}).Identifier)
		long.Comments = append(long.Comments, fakelinear.Comment{Author: fmt.Sprint("author ", i), Body: fmt.Sprint(i), ByBot: i%2 == 0})
	}
	issue := f.add(long)
	if len(issue.Labels) != 130 || !slices.Equal(openBlockers(issue), slices.Sorted(slices.Values(long.BlockedBy))) {
		t.Errorf("got %d labels and %d blockers, want 130 of each", len(issue.Labels), len(issue.Blockers))
	}
	same := func(got linear.Comment, want fakelinear.Comment) bool {
		return got.Author.User.Name+got.Author.Bot == want.Author && got.Body == want.Body
	}
	if !slices.EqualFunc(issue.Comments, long.Comments, same) {
		t.Errorf("got the comments %v, want all 130, oldest first", issue.Comments)
	}
}

func openBlockers(issue linear.Issue) (identifiers []string) {
	for _, blocker := range issue.Blockers {
		if !blocker.Closed {
			identifiers = append(identifiers, blocker.Identifier)
		}
	}
	return identifiers
}

func TestClosedAndArchivedIssuesAreNoOpenBlockersOrChildren(t *testing.T) {
	f := setup(t)
	var closed []string
	for _, other := range []fakelinear.Issue{{State: "Done"}, {State: "Canceled"}, {Archived: true}, {Archived: true, Trashed: true}} {
		other.Parent = "ENG-7"
		closed = append(closed, f.server.AddIssue(other).Identifier)
	}
	blocker, related := f.server.AddIssue(fakelinear.Issue{State: "Backlog"}), f.server.AddIssue(fakelinear.Issue{Parent: "ENG-8"})
	first := f.add(fakelinear.Issue{BlockedBy: append(closed, blocker.Identifier), RelatedTo: []string{related.Identifier}})
	second := f.add(fakelinear.Issue{})
	if len(first.Blockers) != 5 || !slices.Equal(openBlockers(first), []string{blocker.Identifier}) || first.OpenChildren || !second.OpenChildren {
		t.Errorf("got the blockers %v and open children %t, %t; want only %s open, and false, true", first.Blockers, first.OpenChildren, second.OpenChildren, blocker.Identifier)
	}
}

func TestAddingALabelPassesOverGroupsAndLabelsOfOtherGroups(t *testing.T) {
	f := setup(t)
	f.server.AddIssue(fakelinear.Issue{Labels: []string{"review:stuck", "stuck:forever"}})
	issue := f.add(fakelinear.Issue{Labels: []string{"swarm:go"}})
	f.must(f.client.AddLabel(t.Context(), issue, "swarm:stuck"))
	if got := f.server.Issue(issue.ID).Labels; !slices.Equal(got, []string{"swarm:go", "swarm:stuck"}) {
		t.Errorf("got the labels %q", got)
	}
	f.must(f.client.AddLabel(t.Context(), issue, "stuck"))
	if got := f.server.Issue(issue.ID).Labels; got[2] != "review:stuck" {
		t.Errorf("got the labels %q, want the label called stuck and not the group", got)
	}
}

func TestALabelIsCreatedOnlyWhereNoneIsUsable(t *testing.T) {
	f := setup(t)
	f.server.AddTeam("OPS", fakelinear.UsualStates()...)
	f.server.AddIssue(fakelinear.Issue{Labels: []string{"Shared"}})
	for _, test := range []struct {
		team, name, want string
		writes           int
	}{
		{"ENG", "shared", "Shared", 1}, // the workspace's
		{"ENG", "own", "own", 2},
		{"ENG", "OWN", "own", 1},
		{"OPS", "OWN", "OWN", 2}, // ENG's is of no use here
	} {
		issue, before := f.add(fakelinear.Issue{Team: test.team, Labels: []string{"bug"}}), f.server.Writes()
		f.must(f.client.AddLabel(t.Context(), issue, test.name))
		if got, writes := f.server.Issue(issue.ID).Labels, f.server.Writes()-before; !slices.Equal(got, []string{"bug", test.want}) || writes != test.writes {
			t.Errorf("%+v: got the labels %q in %d writes", test, got, writes)
		}
	}
}

func TestWritesChangeNothingElseAndCanBeRepeated(t *testing.T) {
	f := setup(t)
	issue := f.add(fakelinear.Issue{Assignee: "Ada", Labels: []string{"keep", "drop"}})
	done := f.team("ENG").States[4]
	drop := issue.Labels[slices.IndexFunc(issue.Labels, func(l linear.Label) bool { return l.Name == "drop" })]
	comment := linear.NewComment{ID: uuid.NewString(), IssueID: issue.ID, Body: "\"} mutation { x }\n$body 한글"}
	for range 2 {
		f.must(f.client.Move(t.Context(), issue.ID, done.ID))
		f.must(f.client.RemoveLabel(t.Context(), issue.ID, drop.ID))
		f.must(f.client.AddComment(t.Context(), comment))
		f.must(f.client.Attach(t.Context(), linear.Attachment{IssueID: issue.ID, URL: "https://github.example/pull/1", Title: "PR"}))
	}
	got := f.server.Issue(issue.ID)
	if got.State != "Done" || got.Assignee != "Ada" || !slices.Equal(got.Labels, []string{"keep"}) ||
		len(got.Comments) != 1 || got.Comments[0].Body != comment.Body || len(got.Attachments) != 1 {
		t.Errorf("got %+v", got)
	}

	comment.ID = "not a UUID"
	if got := failureOf(t, f.client.AddComment(t.Context(), comment)).Kind; got != linear.Refused {
		t.Errorf("an invalid comment failed as %q, want it refused", got)
	}
}
