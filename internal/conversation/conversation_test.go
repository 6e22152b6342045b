package conversation_test

import (
	"slices"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

func remark(key string) runner.Remark {
	return runner.Remark{Comment: task.Comment{Key: key, Author: "ann", Body: "On " + key}, Files: []task.Attachment{{URL: key}}}
}

func TestEachCommentReachesATaskInOneWay(t *testing.T) {
	t.Parallel()
	issue := runner.Candidate{Text: task.Text{Title: "Fix"}}
	for _, key := range []string{"text", "keyless", "heard", "dropped", "held", "fresh"} {
		issue.Remarks = append(issue.Remarks, remark(key))
	}
	state := conversation.State{Heard: []string{"heard"}, Dropped: []string{"dropped"}, Doubtful: []string{"heard", "held"}, Held: []runner.Remark{remark("held")}}
	stored := task.Text{Comments: []task.Comment{{Key: "text", Body: "As it was before an edit"}, {Body: "On keyless"}}}
	if got := conversation.Keys(state.Fresh(issue.Remarks, stored)); !slices.Equal(got, []string{"fresh"}) {
		t.Errorf("got the fresh comments %q", got)
	}

	text := state.Text(&issue)
	var comments, files []string
	for _, comment := range text.Comments {
		comments = append(comments, comment.Key)
	}
	for _, file := range text.Attachments {
		files = append(files, file.URL)
	}
	if !slices.Equal(comments, []string{"text", "keyless", "fresh"}) ||
		!slices.Equal(files, []string{"text", "keyless", "heard", "fresh"}) {
		t.Errorf("the text has the comments %q and the files %q", comments, files)
	}
}

func TestAnAnswerComesAfterItsQuestion(t *testing.T) {
	t.Parallel()
	second := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	askedAt := second.Add(700 * time.Millisecond)
	for offset, want := range map[time.Duration]bool{-time.Millisecond: false, 0: true, time.Hour: true} {
		if got := conversation.IsAnswer([]runner.Remark{{At: second.Add(offset)}}, askedAt); got != want {
			t.Errorf("%v from the question's second: got %t", offset, got)
		}
	}
}

func TestTurnsAreCountedByStageAndRun(t *testing.T) {
	t.Parallel()
	var turns conversation.Turns
	for i, step := range []struct {
		run, stage int64
		want       bool
	}{{1, 1, true}, {1, 1, true}, {1, 2, true}, {1, 3, true}, {1, 3, true}, {1, 4, false}, {1, 4, false}, {2, 5, true}} {
		if got := turns.Take(step.run, step.stage); got != step.want {
			t.Errorf("step %d: got %t", i, got)
		}
	}
}
