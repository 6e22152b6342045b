package console

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/chat/styled"
	"github.com/openswarm/openswarm/pkg/task"
)

func (l *loop) draftTask(ctx context.Context, wish string) {
	switch {
	case l.busy > 0:
		l.complain("The agents are still at work. Wait for them or press Ctrl+C, and then type /task.")
	case wish == "" && len(l.said()) == 0:
		l.complain("There is no discussion yet. Start one, or say after /task what you want.")
	default:
		l.start(ctx, func(ctx context.Context) outcome {
			draft, err := l.conversation.DraftTask(ctx, wish)
			if err != nil {
				return outcome{err: err}
			}
			return outcome{draft: &draft}
		})
	}
}

func (l *loop) offerDraft(draft *task.Text) {
	l.draft = draft
	l.view.print(styled.Line{{Style: strong, Text: draft.Title}}, nil, styled.Line{{Text: draft.Body}}, nil)
	if !l.terminal.Typed {
		l.view.note(faint, "If the next line is y or yes, this is added to the backlog.")
	}
}

// answerDraft reports whether text was the answer to a draft. Any other text drops the draft, and is the caller's.
func (l *loop) answerDraft(ctx context.Context, text string) bool {
	if l.draft == nil || text == "" {
		return false
	}
	switch strings.ToLower(text) {
	case "y", "yes":
		l.addDraft(ctx)
		return true
	case "n", "no":
		l.dropDraft()
		return true
	}
	l.dropDraft()
	return false
}

func (l *loop) addDraft(ctx context.Context) {
	added, err := l.AddTask(ctx, *l.draft)
	if err != nil {
		l.complain(fmt.Sprintf("The task was not added: %v. The draft is kept, so deal with that and answer again.",
			err))
		return
	}
	l.draft = nil
	l.view.print(styled.Line{
		{Style: success, Text: "✓ "}, {Text: strings.TrimSpace(fmt.Sprintf("Added %s. %s", added.ID, added.Text))},
	})
	for _, action := range added.Actions {
		l.view.print(styled.Line{{Text: action.Advice("openswarm ")}})
	}
}

func (l *loop) dropDraft() {
	l.draft = nil
	l.view.note(faint, "The task was not added.")
}
