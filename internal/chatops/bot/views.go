package bot

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/logs"
	"github.com/openswarm/openswarm/internal/control/spend"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxShownBytes keeps a log or a diff well within what a chat service takes as a file.
	maxShownBytes = 1 << 20
	listedEnded   = 10
)

// describing turns a query of the control service into a command, whose reply is the answer's own String.
func describing[Answer fmt.Stringer](ask func(*control.Service, context.Context) (Answer, error)) action {
	return func(b *Bot, ctx context.Context, _ call) (chatops.Message, error) {
		answer, err := ask(b.control, ctx)
		return state("", answer), err
	}
}

func (b *Bot) cost(ctx context.Context, c call) (chatops.Message, error) {
	cost, err := spend.For(b.control).Cost(ctx, c.since, c.grouping)
	return state("", cost), err
}

func (b *Bot) tasks(ctx context.Context, _ call) (chatops.Message, error) {
	all, err := b.control.Tasks(ctx)
	if len(all) == 0 {
		return chatops.Message{Head: "There are no tasks. `!dev REPO \"TASK\"` orders one."}, err
	}
	open := slices.DeleteFunc(slices.Clone(all), func(t task.Task) bool { return t.Status.Ended() })
	ended := slices.DeleteFunc(all, func(t task.Task) bool { return !t.Status.Ended() })
	slices.SortStableFunc(ended, func(a, b task.Task) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	latest := ended[:min(listedEnded, len(ended))]
	return chatops.Message{
		Head: b.chat.Bold("Tasks") +
			fmt.Sprintf(": %d open, and the latest %d of %d that have ended", len(open), len(latest), len(ended)),
		Body: listOf(slices.Concat(open, latest), func(t task.Task) string {
			return control.Headline(t) + ": " + tag(t.Status)
		}),
	}, err
}

func (b *Bot) issues(ctx context.Context, _ call) (chatops.Message, error) {
	issues, err := b.control.Issues(ctx)
	if len(issues) == 0 {
		return chatops.Message{Head: "The last heartbeat saw no issue. `!auto run` looks again."}, err
	}
	return chatops.Message{
		Head: b.chat.Bold("Issues") + " at the last heartbeat, best first. `!issue ID` shows one.",
		Body: listOf(issues, func(issue control.Explanation) string {
			return control.Headline(task.Task{ID: issue.ID, Title: issue.Title}) + ": " +
				tag(cmp.Or(string(issue.Status), string(issue.Code)))
		}),
	}, err
}

func (b *Bot) why(ctx context.Context, c call) (chatops.Message, error) {
	why, err := b.control.Why(ctx, c.id)
	if err != nil || why.Status == "" {
		return b.explanation(why), err
	}
	t, err := b.control.Task(ctx, why.ID)
	return b.withButtons(ctx, b.explanation(why), t), err
}

func (b *Bot) explanation(why control.Explanation) chatops.Message {
	standing, reason := "is not a task", lines(control.DescribeHold(why.Reason), why.Progress())
	if why.Status != "" {
		standing = why.Status.Predicate()
		if why.Decision != nil {
			reason = lines(reason, "The last heartbeat's decision: "+control.DescribeHold(why.Decision.Reason))
		}
	}
	return chatops.Message{
		Head: lines(b.heading("🔎", task.Task{ID: why.ID, Title: why.Title}, standing), b.link(why.URL)),
		Body: reason, Tail: b.advice(why.Actions),
	}
}

// issue replies with a task's explanation, its text, and how its work stands.
func (b *Bot) issue(ctx context.Context, c call) (chatops.Message, error) {
	why, err := b.control.Why(ctx, c.id)
	shown := b.explanation(why)
	if err != nil || why.Status == "" {
		return shown, err
	}
	detail, err := b.control.Show(ctx, why.ID)
	shown.Body = strings.TrimSpace(shown.Body + "\n\n" +
		coveredText(detail.Asked()))
	shown.Tail = lines(shown.Tail, b.checkLines(detail.Checks), b.link(detail.PullRequestURL))
	return b.withButtons(ctx, shown, detail.Task), err
}

func (b *Bot) logs(ctx context.Context, c call) (chatops.Message, error) {
	t, err := b.control.Task(ctx, c.id)
	if err != nil {
		return chatops.Message{}, err
	}
	output, cut, err := b.endOfLog(ctx, t)
	if err == nil && output == "" {
		return chatops.Message{Head: b.heading("📜", t, "has no output yet")}, nil
	}
	shown := chatops.Message{Head: b.heading("📜", t, "has this output"), Body: output, Monospace: true}
	if cut {
		shown.Tail = fmt.Sprintf("That is its last %d MiB. `openswarm logs %s` shows all of it.", maxShownBytes>>20,
			t.ID)
	}
	return shown, err
}

// endOfLog returns up to maxShownBytes from the end of a task's log, and whether the log is longer than that.
func (b *Bot) endOfLog(ctx context.Context, t task.Task) (end string, cut bool, err error) {
	log, done, err := logs.For(b.control).OpenLog(ctx, t)
	if err != nil {
		return "", false, err
	}
	defer done()
	from := max(0, log.Size()-maxShownBytes)
	read, err := io.ReadAll(io.NewSectionReader(log, from, maxShownBytes))
	return string(read), from > 0, err
}

func (b *Bot) diff(ctx context.Context, c call) (chatops.Message, error) {
	t, err := b.control.Task(ctx, c.id)
	if err != nil {
		return chatops.Message{}, err
	}
	patch, err := b.control.Diff(ctx, t.ID)
	if patch == "" {
		return chatops.Message{Head: b.heading("🧾", t, "has changed nothing yet")}, err
	}
	shown := chatops.Message{
		Head: b.heading("🧾", t, "has this change"), Body: patch[:min(len(patch), maxShownBytes)], Monospace: true,
	}
	if len(patch) > maxShownBytes {
		shown.Tail = fmt.Sprintf("That is its first %d MiB. `openswarm diff %s` shows all of it.", maxShownBytes>>20,
			t.ID)
	}
	return shown, err
}
