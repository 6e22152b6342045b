package runner_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

var (
	now = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	api = runner.Project{Name: "api", Path: "/dev/api", TrackerProject: "Backend"}
	web = runner.Project{Name: "web", Path: "/dev/web"}
)

type candidate = runner.Candidate

func decideOne(c candidate, projects ...runner.Project) runner.Decision {
	if c.Progress == "" {
		c.Progress = runner.Todo
	}
	return runner.DecisionEngine{Projects: projects}.Decide([]candidate{c}, now)[0]
}

func TestFilters(t *testing.T) {
	t.Parallel()
	backoff := func(left time.Duration) runner.Record {
		return runner.Record{Status: task.Waiting, Reason: task.Reason{Code: task.ReasonBackoff, Text: "later", Until: now.Add(left)}}
	}
	for name, c := range map[string]struct {
		candidate candidate
		want      task.ReasonCode
	}{
		"plain":                      {candidate{}, task.ReasonEligible},
		"blocked":                    {candidate{Blockers: []string{"ENG-9"}}, task.ReasonBlocked},
		"a parent":                   {candidate{OpenChildren: true}, task.ReasonOpenChildren},
		"skipped":                    {candidate{Labels: []string{"Swarm:Skip"}}, task.ReasonSkipLabel},
		"stuck":                      {candidate{Labels: []string{"swarm:stuck"}}, task.ReasonStuckLabel},
		"without the label":          {candidate{RequiredLabel: "bot", Labels: []string{"bots"}}, task.ReasonMissingLabel},
		"with the label":             {candidate{RequiredLabel: "bot", Labels: []string{"Bot"}}, task.ReasonEligible},
		"in review":                  {candidate{Progress: runner.InReview, Record: runner.Record{Claimed: true}}, task.ReasonInReview},
		"in the backlog":             {candidate{Progress: runner.NotReady}, task.ReasonNotReady},
		"assigned, in Todo":          {candidate{Assigned: true}, task.ReasonEligible},
		"in progress, unassigned":    {candidate{Progress: runner.InProgress}, task.ReasonEligible},
		"in progress, assigned":      {candidate{Progress: runner.InProgress, Assigned: true}, task.ReasonTaken},
		"in progress, started by us": {candidate{Progress: runner.InProgress, Assigned: true, Record: runner.Record{Claimed: true}}, task.ReasonEligible},
		"in progress, labelled":      {candidate{Progress: runner.InProgress, Assigned: true, RequiredLabel: "bot", Labels: []string{"bot"}}, task.ReasonEligible},
		"too large":                  {candidate{Text: task.Text{Comments: []task.Comment{{Body: strings.Repeat("x", task.MaxTextBytes+1)}}}}, task.ReasonTooLarge},
		"in backoff":                 {candidate{Record: backoff(time.Second)}, task.ReasonBackoff},
		"after backoff":              {candidate{Record: backoff(0)}, task.ReasonEligible},
		"done":                       {candidate{Record: runner.Record{Status: task.Succeeded}}, task.ReasonAlreadyDone},
		"sent back":                  {candidate{Record: runner.Record{Status: task.Succeeded, Revived: true}}, task.ReasonEligible},
		"failed":                     {candidate{Record: runner.Record{Status: task.Failed}}, task.ReasonGivenUp},
		"rejected":                   {candidate{Record: runner.Record{Status: task.Rejected}}, task.ReasonGivenUp},
		"revived":                    {candidate{Record: runner.Record{Status: task.Cancelled, Revived: true}}, task.ReasonEligible},
		"running":                    {candidate{Record: runner.Record{Status: task.Running, RunOpen: true}}, task.ReasonUnderWay},
		"closed while running":       {candidate{Progress: runner.Closed, Record: runner.Record{Status: task.Running, RunOpen: true}}, task.ReasonIssueClosed},
		"elsewhere":                  {candidate{Path: "/dev/api-2"}, task.ReasonNoProject},
	} {
		got := decideOne(c.candidate, api)
		if got.Reason.Code != c.want || got.Reason.Text == "" || got.Taken() != (c.want == task.ReasonEligible) {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestMapping(t *testing.T) {
	t.Parallel()
	both := []runner.Project{api, web}
	for name, c := range map[string]struct {
		candidate candidate
		projects  []runner.Project
		want      string
	}{
		"linearProject comes first":        {candidate{TrackerProject: "backend", Labels: []string{"repo:web"}}, both, "api"},
		"then the label":                   {candidate{TrackerProject: "api", Labels: []string{"Repo: web"}}, both, "web"},
		"then the name":                    {candidate{TrackerProject: "Web"}, both, "web"},
		"then the only project":            {candidate{}, both[:1], "api"},
		"not the only one for another":     {candidate{TrackerProject: "Mobile"}, both[:1], ""},
		"not the only one against a label": {candidate{Labels: []string{"repo:mobile"}}, both[:1], ""},
		"nothing fuzzy":                    {candidate{TrackerProject: "Website"}, both, ""},
		"no guess among several":           {candidate{}, both, ""},
		"no guess among labels":            {candidate{Labels: []string{"repo:api", "repo:web"}}, both, ""},
		"no guess among namesakes":         {candidate{TrackerProject: "web"}, []runner.Project{web, {Name: "web", Path: "/old/web"}}, ""},
		"none allowed":                     {candidate{}, nil, ""},
		"a path":                           {candidate{Path: "/dev/web"}, both, "web"},
	} {
		decision, got := decideOne(c.candidate, c.projects...), ""
		if decision.Project != nil {
			got = decision.Project.Name
		}
		if got != c.want || decision.Taken() != (c.want != "") {
			t.Errorf("%s: got %q (%s), want %q", name, got, decision.Reason.Text, c.want)
		}
	}
}

func TestOrderDoesNotDependOnTheInputs(t *testing.T) {
	t.Parallel()
	days := func(n int) time.Time { return now.AddDate(0, 0, n) }
	want := []candidate{
		{Identifier: "urgent", Priority: 1, CreatedAt: days(0)},
		{Identifier: "unblocks two", Priority: 3, CreatedAt: days(0)},
		{Identifier: "unblocks one", Priority: 3, Due: days(9), CreatedAt: days(0)},
		{Identifier: "due first", Priority: 3, Due: days(1), CreatedAt: days(0)},
		{Identifier: "due later", Priority: 3, Due: days(2), CreatedAt: days(-9)},
		{Identifier: "oldest", Priority: 3, CreatedAt: days(-30)},
		{Identifier: "the other project's turn", Priority: 3, CreatedAt: days(-1), TrackerProject: "web"},
		{Identifier: "older", Priority: 3, CreatedAt: days(-20)},
		{Identifier: "old", Priority: 3, CreatedAt: days(-10)},
		{Identifier: "low", Priority: 4, CreatedAt: days(0)},
		{Identifier: "no priority", CreatedAt: days(-99)},
	}
	candidates := append(slices.Clone(want), candidate{Blockers: []string{"unblocks two", "unblocks one"}}, candidate{Blockers: []string{"unblocks two"}})
	for i := range candidates {
		if candidates[i].Progress = runner.Todo; candidates[i].TrackerProject == "" {
			candidates[i].TrackerProject = "api"
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		random.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
		for i, decision := range (runner.DecisionEngine{Projects: []runner.Project{api, web}}).Decide(candidates, now) {
			wantRank := 1 + slices.IndexFunc(want, func(c candidate) bool { return c.Identifier == candidates[i].Identifier })
			if decision.Rank != wantRank {
				t.Fatalf("%q has rank %d, want %d", candidates[i].Identifier, decision.Rank, wantRank)
			}
		}
	}
}

func BenchmarkDecide(b *testing.B) {
	var decider runner.DecisionEngine
	for i := range 20 {
		decider.Projects = append(decider.Projects, runner.Project{Name: fmt.Sprint("repo", i), Path: fmt.Sprint("/dev/", i)})
	}
	for _, count := range []int{10_000, 100_000} {
		random := rand.New(rand.NewPCG(1, 2))
		candidates := make([]candidate, count)
		for i := range candidates {
			c := &candidates[i]
			*c = candidate{
				Key: fmt.Sprint(random.Uint64()), Identifier: fmt.Sprint("ENG-", i), Progress: runner.Todo, Priority: random.IntN(5),
				Labels: []string{"Bug", "Customer"}, TrackerProject: fmt.Sprint("Repo", random.IntN(22)),
				CreatedAt: now.Add(-time.Duration(random.IntN(1e7)) * time.Second),
			}
			if random.IntN(5) == 0 {
				c.Blockers = []string{fmt.Sprint("ENG-", random.IntN(count))}
			}
			if random.IntN(4) == 0 {
				c.Due = now.AddDate(0, 0, random.IntN(60))
			}
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				decider.Decide(candidates, now)
			}
		})
	}
}
