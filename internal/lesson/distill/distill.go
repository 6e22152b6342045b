// Package distill asks an agent for the lessons in the evidence of one pull request, and reads its reply.
package distill

import (
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"text/template"

	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

// Role is the agent's role.
const Role = "lessons"

const (
	maxLessons = 3
	// maxAcceptedBytes bounds the list of the project's lessons in the prompt.
	maxAcceptedBytes = 8 << 10

	schema = `{"type":"object","additionalProperties":false,"required":["lessons"],"properties":{"lessons":{"type":"array",` +
		`"items":{"type":"object","additionalProperties":false,"required":["text","paths","source","sameAs"],"properties":{` +
		`"text":{"type":"string"},"paths":{"type":"array","items":{"type":"string"}},"source":{"type":"integer"},` +
		`"sameAs":{"type":"string"}}}}}}`
)

// ErrUnreadable means that a reply did not end with the object that was asked for.
var ErrUnreadable = errors.New("the reply did not end with the JSON object that was asked for")

//go:embed prompt.md.tmpl
var promptText string

// Request returns the call that asks for lessons. Of the known ones, its prompt shows only those that are accepted.
func Request(evidence lesson.Evidence, known []lesson.Lesson) (agent.Request, error) {
	parsed, err := template.New(Role).Funcs(template.FuncMap{
		"quote": flow.Quote, "heading": heading, "ordinal": func(i int) int { return i + 1 },
	}).Parse(promptText)
	if err != nil {
		return agent.Request{}, err
	}
	var accepted, prompt strings.Builder
	for _, l := range slices.Backward(known) {
		if l.IsAccepted() && accepted.Len() < maxAcceptedBytes {
			accepted.WriteString(l.ID() + ": " + l.Text + "\n")
		}
	}
	err = parsed.Execute(&prompt, struct {
		MaxLessons, MaxTextRunes int
		Items                    []lesson.Item
		Accepted                 string
	}{maxLessons, lesson.MaxTextRunes, evidence.Items, accepted.String()})
	return agent.Request{Role: Role, Iteration: 1, Prompt: prompt.String(), ReadOnly: true, Schema: json.RawMessage(schema)}, err
}

func heading(kind lesson.SourceKind) string {
	switch kind {
	case lesson.FromEdit:
		return "a maintainer's edit"
	case lesson.FromCheck:
		return "a check that failed in CI, though the agent's own checks had passed"
	default:
		return "a maintainer's comment"
	}
}

// Read returns the lessons that a reply proposes, fit to be stored. It drops one that is empty or too long,
// since a part of a rule may say something else. One that the reply calls the same as a known lesson gets that one's text.
func Read(
	secrets *redact.Secrets, reply agent.Result, evidence lesson.Evidence, known []lesson.Lesson,
) (proposals []lesson.Lesson, err error) {
	var answer struct {
		Lessons *[]struct {
			Text, SameAs string
			Paths        []string
			Source       int
		}
	}
	if json.Unmarshal(flow.FinalObject(reply), &answer) != nil || answer.Lessons == nil {
		return nil, ErrUnreadable
	}
	for _, given := range *answer.Lessons {
		same := slices.IndexFunc(known, func(l lesson.Lesson) bool { return l.IsAccepted() && l.ID() == given.SameAs })
		if same >= 0 {
			given.Text = known[same].Text
		}
		text, textErr := lesson.CleanText(secrets, given.Text)
		if textErr != nil || len(proposals) == maxLessons {
			continue
		}
		source := evidence.Whole
		if given.Source >= 1 && given.Source <= len(evidence.Items) {
			source = evidence.Items[given.Source-1].Source
		}
		paths, _ := lesson.CleanPaths(secrets, given.Paths) // the person sees which are left
		proposals = append(proposals, lesson.Lesson{Text: text, Paths: paths, Revision: 1, Sources: []lesson.Source{source}})
	}
	return proposals, nil
}
