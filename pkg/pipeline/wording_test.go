package pipeline_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/pipeline"
)

func TestTheWorkersTitleIsReadHoweverItIsDecorated(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]string{
		"TITLE: Add up `a` and `b`\nIt adds.":    "Add up `a` and `b`",
		"**TITLE:** `fix: add up`\r\n\nIt adds.": "fix: add up",
		"**TITLE: Add up**\nIt adds.":            "Add up",
		"`TITLE: Add up`\nIt adds.":              "Add up",
		"It adds.\n\n# TITLE: \"Add up\"":        "Add up",
		"Done:\n- TITLE: Add up\nIt adds.":       "Add up",
		"TITLE:\nIt adds.":                       "",
	} {
		_, tools := scenario{turns: turns{"worker": {{leaves: fix, says: reply}}}}.play(t)
		if got := tools.published; got.Title != want || got.Summary != "It adds." {
			t.Errorf("%q gave the title %q and the summary %q, want %q", reply, got.Title, got.Summary, want)
		}
	}
}

func TestATitleLastsUntilTheWorkerGivesAnotherAndTheReviewerSeesEach(t *testing.T) {
	t.Parallel()
	stages, tools := scenario{turns: turns{
		"worker":   {{leaves: broken, says: "TITLE: Old\nIt adds."}, {leaves: fix, says: "It adds."}, {says: "TITLE: New\nCorrected."}},
		"reviewer": {approves, verdict("REVISE", "The title misleads."), approves},
	}}.play(t)
	if want := "worker reviewer tester worker reviewer worker reviewer tester publish done"; stages != want {
		t.Fatalf("it went %s, want %s", stages, want)
	}
	second, third := tools.calls[3].Prompt, tools.calls[5].Prompt
	if !strings.Contains(second, "\nOld\n") || !strings.Contains(third, "\nNew\n") || tools.published.Title != "New" ||
		tools.published.Summary != "It adds." {
		t.Errorf("it published %q after the prompts\n%s\n%s", tools.published.Title, second, third)
	}
}

func TestARepairCanEditItsPullRequestWithOrWithoutACommit(t *testing.T) {
	t.Parallel()
	const edits = "Mended.\nCOMMIT: Add up\nTITLE: fix: add up\nLABEL: a\nLABEL: b c\nUNLABEL: d\nBODY:\n## Why\nSo.\nREPLY 1: Done."
	want := flow.PullEdits{
		Title: "fix: add up", Description: "## Why\nSo.", AddLabels: []string{"a", "b c"}, RemoveLabels: []string{"d"},
	}
	repairs := func(p *pipeline.Pipeline, run *flow.Run) {
		withChecks(p, run)
		run.Repair = &flow.Repair{Comments: []flow.ReviewComment{{Body: "Reword it."}}}
	}
	for name, s := range map[string]scenario{
		"with a commit": {
			turns: turns{"worker": {{leaves: fix, says: edits}}},
			want:  "worker checks reviewer tester publish done", wantPublished: fix,
		},
		"without one, it is reviewed but not tested": {
			turns: turns{"worker": {{says: edits}}}, want: "worker reviewer publish done", wantPublished: base,
		},
		"in any order": {
			turns: turns{"worker": {{says: "Mended.\nREPLY 1: Done.\nBODY: ## Why\nSo.\n- TITLE: fix: add up\n- LABEL: a\n" +
				"- LABEL: b c\n- UNLABEL: d\n- COMMIT: Add up"}}},
			want: "worker reviewer publish done", wantPublished: base,
		},
		"after a turn that did nothing": {
			turns: turns{"worker": {{says: "Hm."}, {says: edits}}},
			want:  "worker worker reviewer publish done", wantPublished: base,
		},
		"after the Reviewer has refused another edit": {
			turns: turns{"worker": {{says: "Mended.\nLABEL: x\nREPLY 1: Done."}, {says: edits}}, "reviewer": {verdict("REVISE", "Not that."), approves}},
			want:  "worker reviewer worker reviewer publish done", wantPublished: base,
		},
	} {
		s.configure = repairs
		stages, tools := s.play(t)
		got := tools.published
		if stages != s.want || got.Tree != s.wantPublished || !reflect.DeepEqual(got.Edits, want) ||
			got.Title != "Add up" || got.Summary != "Mended." || got.Replies[0] != "Done." {
			t.Errorf("%s: it went %s, and published %+v", name, stages, got)
		}
		if review := tools.calls[len(tools.calls)-1].Prompt; !strings.Contains(review, "TITLE: fix: add up\nLABEL: a\n") {
			t.Errorf("%s: the Reviewer has not seen the edits:\n%s", name, review)
		}
	}
}
