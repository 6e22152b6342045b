package distill_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/lesson/distill"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/pkg/agent"
)

var (
	evidence = lesson.Evidence{
		Whole: lesson.Source{Kind: lesson.FromPull},
		Items: []lesson.Item{{Source: lesson.Source{Kind: lesson.FromComment}, Text: "Not that helper."}},
	}
	known = []lesson.Lesson{{Number: 1, Text: "In effect.", AcceptedBy: "Ann"}, {Number: 2, Text: "Still waiting."}}
)

func TestThePromptHasNoProposedLesson(t *testing.T) {
	t.Parallel()
	request, err := distill.Request(evidence, known)
	has := func(text string) bool { return strings.Contains(request.Prompt, text) }
	if err != nil || !request.ReadOnly || !has("Not that helper.") || !has("L1: In effect.") || has("Still waiting.") {
		t.Errorf("got %v, read-only %t and the prompt:\n%s", err, request.ReadOnly, request.Prompt)
	}
}

func TestAReplyGivesAtMostThreeCleanLessons(t *testing.T) {
	t.Parallel()
	reply := agent.Result{Text: `Here: {"lessons": [{"text": " "}, {"text": "` + strings.Repeat("long ", 80) + `"},
		{"text": "Hide the-secret-value.", "paths": ["./src/", "../up"], "source": 1},
		{"text": "Other words.", "sameAs": "L1", "source": 7}, {"text": "Third.", "sameAs": "L2"}, {"text": "Fourth."}]}`}
	proposals, err := distill.Read(redact.New("the-secret-value"), reply, evidence, known)
	var got []string
	for _, l := range proposals {
		got = append(got, fmt.Sprint(l.Text, l.Paths, l.Sources[0].Kind))
	}
	const want = "Hide [redacted].[src/]comment; In effect.[]pull; Third.[]pull"
	if err != nil || strings.Join(got, "; ") != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	for _, text := range []string{"Nothing to add.", `{"verdict": "APPROVE"}`} {
		if _, err := distill.Read(redact.New(), agent.Result{Text: text}, evidence, nil); !errors.Is(err, distill.ErrUnreadable) {
			t.Errorf("%q: got %v, want it unreadable", text, err)
		}
	}
}
