package operation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	// The classifier sees shownEarlier operations of each squad, and may refer to maxReferences.
	// Without it, an operation refers to the latest few.
	shownEarlier, maxReferences, latestFew = 20, 10, 3

	maxClassifierTries = 2
	maxLine            = 1000

	choiceSchema = `{"type":"object","additionalProperties":false,"required":["squad","references","reason"],"properties":{` +
		`"squad":{"type":"string"},"references":{"type":"array","items":{"type":"string"}},"reason":{"type":"string"}}}`
)

// choice is the classifier's reply.
type choice struct {
	// Squad is nil if the reply has none, and empty if no squad fits.
	Squad      *string  `json:"squad"`
	References []string `json:"references"`
	Reason     string   `json:"reason"`
}

type candidate struct {
	squad.Installed
	Earlier []squad.Operation
}

// Profile is what the classifier is told of a squad.
func (c candidate) Profile() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Description: %s\nDomain: %s\nBoundary: %s\nSkills: %s\n", markdown.Line(c.Description, maxLine),
		markdown.Line(c.Section("Domain"), maxLine), markdown.Line(c.Section("Boundary"), 2*maxLine),
		strings.Join(c.Skills, ", "))
	for _, o := range c.Earlier {
		fmt.Fprintf(&text, "Earlier operation %s: %s\n", o.ID, describe(o))
	}
	return text.String()
}

func describe(o squad.Operation) string {
	return markdown.Line(o.Brief, maxLine/5) + " → " + markdown.Line(o.Summary, maxLine/2)
}

type classifyInput struct {
	Assignment    string
	Candidates    []candidate
	MaxReferences int
	// Flaw is what was wrong with the last reply.
	Flaw string
}

func (s *step) classify(ctx context.Context) (flow.Outcome, error) {
	if name := s.Tools.Operation.Squad; name != "" {
		if !s.Tools.Operation.DispatchedAt.IsZero() {
			return flow.Outcome{Kind: flow.Next, Stage: stageLaunch, Summary: "stays with " + name}, nil
		}
		return s.assignUnasked(ctx, name, "This squad was asked for by name.")
	}
	installed, err := s.Tools.Library.Squads(ctx)
	switch {
	case err != nil:
		return flow.Outcome{}, err
	case len(installed) == 0:
		return fail(squad.NoSquadFits, "No squad is installed. `squad browse` shows those on offer."), nil
	case len(installed) == 1:
		return s.assignUnasked(ctx, installed[0].Name, "This is the only squad.")
	}
	candidates := make([]candidate, len(installed))
	for i := range installed {
		candidates[i].Installed = installed[i]
		candidates[i].Earlier, err = s.Tools.Earlier(ctx, installed[i].Name, shownEarlier)
		if err != nil {
			return flow.Outcome{}, err
		}
	}
	return s.choose(ctx, candidates)
}

func (s *step) assignUnasked(ctx context.Context, name, reason string) (flow.Outcome, error) {
	earlier, err := s.Tools.Earlier(ctx, name, latestFew)
	return s.assign(name, reason, earlier), err
}

func (s *step) assign(name, reason string, earlier []squad.Operation) flow.Outcome {
	references, context := slices.Clone(s.Tools.Operation.References), []string{reason}
	for _, reference := range references {
		context = append(context, fmt.Sprintf("- `%s` handed this operation off.", reference.Value))
	}
	for _, o := range earlier {
		if reference := squad.ReferenceTo(o.ID); !slices.Contains(references, reference) {
			references = append(references, reference)
			context = append(context, fmt.Sprintf("- `%s`: %s", reference.Value, describe(o)))
		}
	}
	s.state.Context = strings.Join(context, "\n")
	s.Tools.Assign(name, references)
	return flow.Outcome{Kind: flow.Next, Stage: stageLaunch, Summary: name + ". " + reason}
}

// choose asks the classifier, and once more if its reply is of no use.
func (s *step) choose(ctx context.Context, candidates []candidate) (flow.Outcome, error) {
	text := s.run.Text
	input := classifyInput{
		Assignment: flow.Excerpt(
			strings.Join(append([]string{text.Title, text.Body}, s.state.Steering...), "\n\n"), 16*maxLine),
		Candidates: candidates, MaxReferences: maxReferences,
	}
	code := squad.ClassifierFailed
	for range maxClassifierTries {
		reply, err := s.callClassifier(ctx, input)
		if failure, failed := flow.FailedAs(err, agent.FailedWork); failed {
			code, input.Flaw = squad.ClassifierFailed, "the call failed: "+markdown.Line(failure, maxLine)
			continue
		} else if err != nil {
			return flow.Outcome{}, err
		}
		var chosen choice
		if json.Unmarshal(flow.FinalObject(reply), &chosen) != nil || chosen.Squad == nil {
			code, input.Flaw = squad.ClassifierFailed, "the reply did not end with the JSON object"
			continue
		}
		reason := markdown.Line(chosen.Reason, maxLine)
		if *chosen.Squad == "" {
			return fail(squad.NoSquadFits, "No squad fits. %s Name one when you dispatch, or install another.", reason), nil
		}
		if i := slices.IndexFunc(candidates, func(c candidate) bool { return c.Name == *chosen.Squad }); i >= 0 {
			earlier := slices.DeleteFunc(candidates[i].Earlier, func(o squad.Operation) bool {
				return !slices.Contains(chosen.References, o.ID)
			})
			return s.assign(*chosen.Squad, reason, earlier[:min(len(earlier), maxReferences)]), nil
		}
		code, input.Flaw = squad.SquadMissing, fmt.Sprintf("the reply named %.80q, which is not installed", *chosen.Squad)
	}
	return fail(code, "The classifier chose no squad in %d tries: %s. Name one when you dispatch.",
		maxClassifierTries, input.Flaw), nil
}

// callClassifier falls back to the squads' own model, since not every plan or provider has the cheap one.
func (s *step) callClassifier(ctx context.Context, input classifyInput) (agent.Result, error) {
	prompt, err := render(stageClassify, input)
	if err != nil {
		return agent.Result{}, err
	}
	call := callOf(s.Classifier, agent.Request{
		Role: squad.RoleClassifier, Iteration: 1, Prompt: prompt, ReadOnly: true, Schema: json.RawMessage(choiceSchema),
	})
	reply, err := s.run.CallAgent(ctx, call)
	if _, unknown := flow.FailedAs(err, agent.UnknownModel); unknown && call.Model != s.Operator.Model {
		call.Model = s.Operator.Model
		return s.run.CallAgent(ctx, call)
	}
	return reply, err
}
