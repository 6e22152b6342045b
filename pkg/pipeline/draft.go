package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const draftSchema = `{"type":"object","additionalProperties":false,"required":["intent","relevantFiles","approach","completionCriteria","bugFix","estimatedMinutes","question"],` +
	`"properties":{"question":{"type":"string"},"bugFix":{"type":"boolean"},"estimatedMinutes":{"type":"number"},"intent":{"type":"string"},"relevantFiles":{"type":"array","items":{"type":"string"}},` +
	`"approach":{"type":"string"},"completionCriteria":{"type":"array","items":{"type":"string"}}}}`

// comparingDraftSchema is for a Draft that is shown related work.
var comparingDraftSchema = strings.NewReplacer(
	`"required":[`, `"required":["duplicateOf",`, `"properties":{`, `"properties":{"duplicateOf":{"type":"string"},`,
).Replace(draftSchema)

// draft is a cheap first reading of the task.
type draft struct {
	Intent             string   `json:"intent"`
	RelevantFiles      []string `json:"relevantFiles"`
	Approach           string   `json:"approach"`
	CompletionCriteria []string `json:"completionCriteria"`
	// BugFix is nil if the reply does not say.
	BugFix  *bool   `json:"bugFix,omitempty"`
	Minutes minutes `json:"estimatedMinutes,omitempty"`
	// Question is set if the task is too vague to begin.
	Question string `json:"question,omitempty"`
	// DuplicateOf names related work that does what the task asks.
	DuplicateOf looseText `json:"duplicateOf,omitempty"`
}

// minutes is zero unless the reply has a number, so that a vague estimate spoils nothing else.
type minutes float64

func (m *minutes) UnmarshalJSON(data []byte) error {
	if number, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64); err == nil && number < math.Inf(1) {
		*m = minutes(max(number, 0))
	}
	return nil
}

// looseText is a string that a model may give as a number.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	*t = looseText(strings.Trim(string(data), `"`))
	return nil
}

func (d *draft) String() string {
	return flow.Clip(fmt.Sprintf("Intent: %s\nRelevant files: %s\nApproach: %s\nCompletion criteria:\n- %s",
		d.Intent, strings.Join(d.RelevantFiles, ", "), d.Approach, strings.Join(d.CompletionCriteria, "\n- ")),
		maxDetailBytes)
}

// textDigest is stored with runs, so its form for a text without attachments must not change.
func (s *step) textDigest() string {
	text := s.run.Text
	var comments []string
	for _, comment := range text.CommentsForAgents() {
		comments = append(comments, fmt.Sprintf("{%q %q}", comment.Author, comment.Body))
	}
	covered := fmt.Appendf(nil, "{%q %q [%s]}", text.Title, text.Body, strings.Join(comments, " "))
	for _, attachment := range text.FilesForAgents() {
		covered = fmt.Appendf(covered, " %q", attachment.Key())
	}
	return fmt.Sprintf("%x", sha256.Sum256(covered))
}

// draft only helps: whatever goes wrong with its agent, the run goes on.
func (s *step) draft(ctx context.Context) (flow.Outcome, error) {
	s.state.DraftedFor = s.textDigest()
	related, schema := s.relatedWork(ctx), draftSchema
	if len(related) > 0 {
		schema = comparingDraftSchema
	}
	result, err := s.call(ctx, s.Draft, agent.Request{ReadOnly: true, Schema: json.RawMessage(schema)},
		promptInput{Impact: s.run.Impact(ctx), Related: related})
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return next(stageWorker, "skipped: "+firstLine(failure.Message)), nil
	} else if err != nil {
		return flow.Outcome{}, err
	}
	var reading draft
	readable := json.Unmarshal(flow.FinalObject(result), &reading) == nil
	if readable && strings.TrimSpace(reading.Intent+reading.Approach) != "" {
		s.state.Draft = &reading
	}
	_, named := cutEnding(result.Text, duplicateMark)
	if duplicate, found := findNamed(related, cmp.Or(named, string(reading.DuplicateOf))); found {
		return s.askWhetherDuplicate(duplicate), nil
	}
	_, lastLine := cutEnding(result.Text, questionMark)
	// The Draft may ask only once, and not about a subtask that the Planner has written.
	question := strings.TrimSpace(cmp.Or(reading.Question, lastLine))
	if question != "" && len(s.state.Exchanges) == 0 && s.run.Parent == nil {
		s.state.Draft, s.state.DraftedFor, s.state.Question = nil, "", flow.Clip(question, maxDetailBytes)
		return flow.Outcome{
			Kind: flow.Ask, Stage: stageDraft, Summary: "asked a question",
			Reason: task.Reason{Code: task.ReasonQuestion, Text: "The Draft asks: " + s.state.Question},
		}, nil
	}
	if s.state.Draft == nil {
		return next(stageWorker, "skipped: its reply could not be read"), nil
	}
	return next(s.afterDraft(), firstLine(reading.Intent)), nil
}
