package workflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// maxStories is for a whole run, not counting those that repair its work.
const maxStories = 20

// story is a part of the task that a loop does in one attempt.
type story struct {
	ID          string   `json:"id"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Criteria    []string `json:"criteria"`
	// From is the step that planned it. It is empty for a repair.
	From string `json:"from,omitempty"`

	Done bool `json:"done,omitempty"`
	// Feedback is the verifier's last complaint.
	Feedback string `json:"feedback,omitempty"`
	tally
}

func (s story) headline() string { return firstLine(s.ID + ": " + s.Title) }

func (s story) String() string {
	text := fmt.Sprintf("Story %s: %s\n\n%s\n\nAcceptance Criteria:", s.ID, s.Title, s.Description)
	var criteria strings.Builder
	for i, criterion := range s.Criteria {
		fmt.Fprintf(&criteria, "\n  %d. %s", i+1, criterion)
	}
	return text + criteria.String()
}

// label is a story's id, which planners also write as a number.
type label string

func (l *label) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, (*json.Number)(l)) == nil {
		return nil
	}
	return json.Unmarshal(raw, (*string)(l))
}

type plannedStory struct {
	ID            label    `json:"id"`
	Title         string   `json:"title"`
	Description   string   `json:"description"`
	Criteria      []string `json:"acceptanceCriteria"`
	SnakeCriteria []string `json:"acceptance_criteria"`
}

// stories returns the stories in the output's first STORIES_JSON block, and whether there is such a block.
// The error is worded for the agent.
func (o output) stories() (stories []story, given bool, err error) {
	blocks := o.values(strings.ToLower(definition.StoriesKey))
	if len(blocks) == 0 {
		return nil, false, nil
	}
	var planned []plannedStory
	if err := json.Unmarshal([]byte(blocks[0]), &planned); err != nil || planned == nil {
		return nil, true, fmt.Errorf(
			"it must be a bare JSON array of stories, with no fence around it and no text after it (%w)",
			cmp.Or(err, errors.New("it is null")))
	}
	if len(planned) > maxStories {
		return nil, true, fmt.Errorf("it has %d stories, and a run may have %d", len(planned), maxStories)
	}
	isBlank := func(text string) bool { return strings.TrimSpace(text) == "" }
	for i, p := range planned {
		s := story{ID: strings.TrimSpace(string(p.ID)), Title: p.Title, Description: p.Description, Criteria: p.Criteria}
		if len(s.Criteria) == 0 {
			s.Criteria = p.SnakeCriteria
		}
		if len(s.Criteria) == 0 ||
			slices.ContainsFunc(append([]string{s.ID, s.Title, s.Description}, s.Criteria...), isBlank) {
			return nil, true, fmt.Errorf(
				"story %d needs an id, a title, a description and a list of acceptanceCriteria, none of them empty", i+1)
		}
		stories = append(stories, s)
	}
	return stories, true, nil
}

// withStories adds a step's stories to the run's. They replace the unfinished stories that the step gave earlier.
func withStories(all, added []story, from string) ([]story, error) {
	all = slices.DeleteFunc(slices.Clone(all), func(s story) bool { return s.From == from && !s.Done })
	for _, s := range added {
		if i := slices.IndexFunc(all, func(other story) bool { return other.ID == s.ID }); i >= 0 && all[i].Done {
			return nil, fmt.Errorf("the story %q is done already; leave it out, and give new work a new id", s.ID)
		} else if i >= 0 {
			return nil, fmt.Errorf("two stories have the id %q", s.ID)
		}
		s.From = from
		all = append(all, s)
	}
	if planned := len(slices.DeleteFunc(slices.Clone(all), func(s story) bool {
		return s.From == ""
	})); planned > maxStories {
		return nil, fmt.Errorf("with the earlier ones it makes %d stories, and a run may have %d", planned, maxStories)
	}
	return all, nil
}
