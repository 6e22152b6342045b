package pipeline

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// duplicateMark is for a Draft that cannot give a structured reply. It is like [questionMark].
var duplicateMark = regexp.MustCompile(`(?m)^[* \t]*DUPLICATE\**:(.*)\z`)

// relatedWork returns what the Draft is to compare the task with, without what a person has been asked about.
// A subtask is covered by its parent, and a follow-up is a person's order to go on.
func (s *step) relatedWork(ctx context.Context) []flow.RelatedWork {
	if s.run.Parent != nil || s.run.FollowUp != nil {
		return nil
	}
	return slices.DeleteFunc(s.run.Related(ctx), func(work flow.RelatedWork) bool {
		return slices.Contains(s.state.Duplicates, work.Name)
	})
}

// findNamed returns the work that the first word of answer names. Only what the Draft was shown can be named.
func findNamed(related []flow.RelatedWork, answer string) (flow.RelatedWork, bool) {
	word, _, _ := strings.Cut(strings.TrimSpace(answer), " ")
	word = strings.Trim(word, "`*.,:")
	for _, work := range related {
		isByURL := work.URL != "" && word == work.URL
		if isByURL || strings.EqualFold(strings.TrimPrefix(word, "#"), strings.TrimPrefix(work.Name, "#")) {
			return work, true
		}
	}
	return flow.RelatedWork{}, false
}

// askWhetherDuplicate ends a run before its Worker. A person who resumes the task is not asked about that work again.
func (s *step) askWhetherDuplicate(work flow.RelatedWork) flow.Outcome {
	s.state.Duplicates = append(s.state.Duplicates, work.Name)
	place := work.URL
	if place == "" {
		place = "the task " + work.Name
	}
	return flow.Outcome{Kind: flow.Ask, Summary: "a duplicate of " + work.Name, Reason: task.Reasonf(task.ReasonDuplicate,
		"The Draft finds that the same work is in %s, which is %s: %s", place, work.State, firstLine(work.Title))}
}

// describeWork words related work for a prompt.
func describeWork(work flow.RelatedWork) string {
	text := fmt.Sprintf("%s, which is %s\nTitle: %s", work.Name, work.State, work.Title)
	if len(work.Files) > 0 {
		text += "\nFiles: " + strings.Join(work.Files, ", ")
	}
	return strings.TrimSpace(text + "\n\n" + work.Body)
}
