package pipeline_test

import (
	"context"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/pipeline"
)

func withRelated(p *pipeline.Pipeline, run *flow.Run) {
	p.Draft.Enabled = true
	run.Related = func(context.Context) []flow.RelatedWork {
		return []flow.RelatedWork{
			{Name: "#12", URL: "https://host/pull/12", State: flow.WorkOpen, Title: "Add up", Files: []string{"sum.go"}},
			{Name: "T3", State: flow.WorkUnderWay, Title: "The total is wrong"},
		}
	}
}

func TestADuplicateWaitsForAPersonBeforeAWorkerIsPaid(t *testing.T) {
	t.Parallel()
	const waits, goesOn = "draft ask:duplicate", "draft worker reviewer tester publish done"
	drafts := func(reply string) scenario {
		return scenario{configure: withRelated, turns: turns{"draft": {{says: reply}}}, want: waits}
	}
	isNone := func(reply string) scenario {
		s := drafts(reply)
		s.want, s.wantPublished = goesOn, fix
		return s
	}
	resumed := drafts(`{"intent": "Sum.", "duplicateOf": "#12"}`)
	resumed.answer, resumed.want, resumed.wantPublished = "It misses a case.", waits+" setup worker reviewer tester publish done", fix
	followUp := isNone(`{"intent": "Sum.", "duplicateOf": "#12"}`)
	followUp.configure = func(p *pipeline.Pipeline, run *flow.Run) {
		withRelated(p, run)
		run.FollowUp = &flow.FollowUp{}
	}
	playAll(t, map[string]scenario{
		"by its name":                      drafts(`{"intent": "Sum.", "duplicateOf": "#12"}`),
		"by a bare number":                 drafts(`{"intent": "Sum.", "duplicateOf": 12}`),
		"by its address":                   drafts(`{"duplicateOf": "https://host/pull/12"}`),
		"by a last line":                   drafts("It is there.\n**DUPLICATE:** t3, which is running."),
		"none":                             isNone(`{"intent": "Sum.", "duplicateOf": ""}`),
		"null":                             isNone(`{"intent": "Sum.", "duplicateOf": null}`),
		"one that the Draft was not shown": isNone(`{"intent": "Sum.", "duplicateOf": "#1"}`),
		"resumed":                          resumed,
		"a follow-up is never one":         followUp,
	})
}

func TestOnlyTheDraftSeesOtherWork(t *testing.T) {
	t.Parallel()
	_, tools := scenario{configure: withRelated, turns: turns{"draft": {{says: `{"intent": "Sum."}`}}}}.play(t)
	for _, call := range tools.calls {
		sees := strings.Contains(call.Prompt, "#12, which is open\nTitle: Add up\nFiles: sum.go") &&
			strings.Contains(string(call.Schema), `"required":["duplicateOf"`)
		if sees != (call.Role == "draft") {
			t.Errorf("whether the %s sees other work: got %t in\n%s", call.Role, sees, call.Prompt)
		}
	}
}
