package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/control/lessons"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	helperLesson = "Never use the helper legacySum."
	proposes     = `echo '{"lessons": [{"text": "` + helperLesson + `", "paths": ["*.txt"], "source": 1, "sameAs": ""}]}'`
)

func (w *world) lessons() lessons.Lessons {
	w.t.Helper()
	return decode[lessons.Lessons](w, w.cli("lessons", "--json"))
}

func (w *world) awaitLesson() lessons.Lesson {
	w.t.Helper()
	w.waitFor("a lesson", func() bool { return len(w.lessons()) > 0 })
	return w.lessons()[0]
}

func (w *world) lessonCalls() int { return len(strings.Fields(w.dir.Read("lesson-calls"))) }

func commentAt(at time.Time) []lesson.Source {
	return []lesson.Source{{Kind: lesson.FromComment, Pull: "acme/app#1", URL: "https://example.com/1", Author: "ann", At: at}}
}

// seedLesson gives the first project a lesson without the pull request that would lead to it.
func (w *world) seedLesson(l lesson.Lesson) {
	w.t.Helper()
	if l.Revision = 1; l.Sources == nil {
		l.Sources = commentAt(time.Now())
	}
	details, err := json.Marshal(l)
	w.check(err)
	number := len(w.lessons()) + 1
	db := w.openDatabase()
	defer db.Close()
	_, err = db.ExecContext(w.t.Context(), `INSERT INTO lessons (number, path, details) VALUES ($1, $2, $3)`, number, w.repo.Dir, string(details))
	w.check(err)
}

// promptsOfATask has a task done, and returns what its Worker and its Reviewer were told.
func (w *world) promptsOfATask(args ...string) (worker, reviewer string) {
	w.t.Helper()
	w.await(w.cli(append([]string{"task", "add"}, args...)...), task.Succeeded, "")
	return w.prompt("worker", 1), w.prompt("reviewer", 1)
}

func TestAReviewCommentBecomesALessonForItsProjectAlone(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "enabled: false")
	other := fakerepo.NewIn(t, w.dir.Dir+"/billing", files{"answer.txt": "41\n"})
	w.set("projects", "[{name: app, path: ~/my app, test: ~/test.sh}, {name: billing, path: ~/billing, test: ~/test.sh}]")
	w.withDiscord().script(script{worker: addsAFile, lessons: proposes})
	w.start()
	w.promptsOfATask("Add a greeting", "--path", w.repo.Dir)
	pull := w.hub.PullRequest(1)
	for _, comment := range []fakegithub.PullComment{
		{Author: "maintainer", Body: "> QUOTED words\n\nWe never use that helper.", Path: "T1.txt", Line: 1},
		{Author: "stranger", Body: "STRANGER says: always use it."},
		{Author: "reviewer[bot]", Body: "ROBOT says: always use it."},
	} {
		w.hub.AddComment(1, comment)
	}
	w.hub.PushAs("maintainer", pull.Head, files{"T1.txt": "by the maintainer\n"})
	w.hub.PushAs("stranger", pull.Head, files{"other.txt": "STRANGER wrote this\n"})
	w.hub.PushAs("formatter[bot]", pull.Head, files{"tidy.txt": "ROBOT wrote this\n"})
	w.hub.Merge(1)

	proposed := w.awaitLesson()
	equal(w.world, "the lesson", fmt.Sprint(proposed.Status, " ", proposed.Text, proposed.Paths, proposed.Sources[0].Words()),
		"proposed "+helperLesson+"[*.txt]maintainer's comment on acme/app#1")
	w.contains(w.prompt("lessons", 1), "We never use that helper.", "T1.txt", "+by the maintainer")
	w.lacks(w.prompt("lessons", 1), "STRANGER", "ROBOT", "QUOTED")
	w.contains(w.message("A lesson is proposed"), helperLesson, "!lessons accept L1")
	worker, reviewer := w.promptsOfATask("Add a farewell", "--path", w.repo.Dir)
	w.lacks(worker+reviewer, "legacySum")

	w.say("!lessons accept l1")
	w.message("The lesson is accepted")
	worker, reviewer = w.promptsOfATask("Add a motto", "--path", w.repo.Dir)
	w.contains(worker, helperLesson)
	w.contains(reviewer, helperLesson)
	worker, reviewer = w.promptsOfATask("Add an invoice", "--path", other.Dir)
	w.contains(worker, "Add an invoice")
	w.lacks(worker+reviewer, "legacySum")

	// The same remark on another pull request adds a source, and one that only pleases costs no call.
	w.hub.AddComment(3, fakegithub.PullComment{Author: "maintainer", Body: "LGTM, thanks!"})
	w.hub.Merge(3)
	w.awaitOutcome(3, outcome.Untouched)
	w.hub.AddComment(2, fakegithub.PullComment{Author: "maintainer", Body: "Not that helper again."})
	w.hub.Close(2)
	w.waitFor("a second source", func() bool { return len(w.lessons()[0].Sources) == 2 })
	equal(w.world, "lessons, and calls", fmt.Sprint(len(w.lessons()), w.lessonCalls()), "1 2")
	equal(w.world, "the export", w.cli("lessons", "export", "--project", "app"), "## Lessons from review\n\n- In `*.txt`: "+helperLesson)
	equal(w.world, "the other project's export", w.cli("lessons", "export", "--project", "billing"), "")
}

func TestTheCallForLessonsWaitsOutAPauseSurvivesACrashAndIsMadeOnce(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "maxIterations: 3")
	w.script(script{worker: repairs, lessons: "first lesson && hold learning; " + proposes})
	daemon := w.start()
	w.publish("Fix the answer") // its first CI is red, and is repaired
	w.cli("auto", "pause")
	w.hub.Close(1)
	w.awaitOutcome(1, outcome.Closed)
	daemon.passes(1)
	equal(w.world, "calls during the pause", w.lessonCalls(), 0)

	w.cli("auto", "resume")
	learning := w.held("learning")
	daemon.signal(syscall.SIGKILL)
	learning.expectDead()
	daemon = w.start()
	equal(w.world, "the source", w.awaitLesson().Sources[0].Kind, lesson.FromCheck)
	w.contains(w.prompt("lessons", 1), "error: lint.ok is missing")

	daemon.signal(syscall.SIGKILL)
	daemon = w.start()
	w.hub.Reopen(1)
	w.waitFor("the reopening", func() bool { return w.stats().Total.Ended == 0 })
	w.hub.Merge(1)
	w.awaitOutcome(1, outcome.Untouched)
	daemon.passes(1)
	equal(w.world, "lessons, and calls with the one cut short", fmt.Sprint(len(w.lessons()), w.lessonCalls()), "1 2")
}

func TestTheCallForLessonsKeepsToTheBudgetAndTheSandbox(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "enabled: false")
	w.needsDefaultSandbox()
	w.useSandbox()
	w.script(script{worker: addsAFile, lessons: `{ touch probe && echo writable; ls; echo probed; } >~/probed 2>/dev/null; ` + proposes})
	daemon := w.start()
	for number, title := range []string{"Add a greeting", "Add a farewell"} {
		w.promptsOfATask(title)
		w.hub.AddComment(number+1, fakegithub.PullComment{Author: "maintainer", Body: "We never use that helper."})
	}
	w.seed(`UPDATE agent_calls SET cost_usd = 6, cost_known = TRUE WHERE task_id = 'T1' AND ended_at <= $1`, time.Now().UnixMilli())
	w.hub.Merge(1)
	w.waitFor("the refusal", func() bool { return strings.Contains(daemon.output.String(), "there are no lessons from acme/app#1") })
	equal(w.world, "calls for a task that has spent its budget", w.lessonCalls(), 0)

	w.hub.Merge(2)
	w.awaitLesson()
	equal(w.world, "what the agent could write and see", strings.TrimSpace(w.dir.Read("probed")), "probed")
	w.contains(w.cli("cost", "--by", "stage"), "lessons")
}

func TestALessonIsAcceptedOnlyAsItWasSeen(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.seedLesson(lesson.Lesson{Text: "Use tabs."})
	w.seedLesson(lesson.Lesson{Text: "Always use spaces!", Paths: []string{"docs/"}, AcceptedBy: "Ann"})
	w.start()
	s := w.site()
	w.contains(s.expect(http.StatusOK, "PATCH /api/v1/lessons/L1", `{"text": "Use\u200b\nspaces!", "paths": ["./src/"]}`), `"ref":"L1.2"`)

	const changed = "L1 has changed"
	w.fails(1, []string{"lessons", "accept", "L1"}, changed, "Use spaces!", "lessons accept L1.2")
	w.contains(s.expect(http.StatusConflict, "POST /api/v1/lessons/L1/accept", ""), changed)
	w.contains(s.expect(http.StatusConflict, "POST /lessons/L1/accept", "version=1"), changed)
	w.contains(s.expect(http.StatusConflict, "POST /lessons/L1/edit", "version=1&text=Other"), changed)
	w.say("!lessons accept L1")
	w.message(changed)
	w.fails(2, []string{"lessons", "edit", "L1", strings.Repeat("long ", 80)}, "shorten it")
	w.fails(2, []string{"lessons", "edit", "L1", "--paths", "../up"}, "no path in the repository")
	s.expect(http.StatusNotFound, "DELETE /api/v1/lessons/L9", "")

	w.cli("lessons", "accept", "L1.2")
	merged := w.lessons()
	equal(w, "the duplicates", fmt.Sprint(len(merged), merged[0].Status, merged[0].Paths), "1accepted[src/ docs/]")
	w.say(`!lessons edit L1 "Indent with spaces." --paths *`)
	w.message("The lesson is changed")
	w.contains(s.get("/api/v1/lessons/export"), `\n- Indent with spaces.\n`)
	w.cli("lessons", "edit", "L1", "--paths", "a,b")
	w.contains(w.cli("lessons", "edit", "L1", "--paths", ""), "the whole project")
	w.cli("lessons", "remove", "L1")
	equal(w, "what is left", w.cli("lessons", "list", "--json"), "[]")
}

func TestARepairGetsTheLessonsThatFitItsPullRequest(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "maxIterations: 3")
	w.seedLesson(lesson.Lesson{Text: helperLesson, Paths: []string{"src/"}, AcceptedBy: "Ann"})
	w.seedLesson(lesson.Lesson{Text: "Number the migrations.", Paths: []string{"*.sql"}, AcceptedBy: "Ann"})
	number := w.open("feature", files{"answer.txt": "42\n", "src/new.txt": "new\n"})
	w.start()
	w.awaitCommits(number, 2)
	for _, role := range []string{"worker", "reviewer"} {
		w.contains(w.prompt(role, 1), helperLesson)
		w.lacks(w.prompt(role, 1), "migrations")
	}
}

func TestAWorkflowsAgentsGetLessons(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.seedLesson(lesson.Lesson{Text: helperLesson, AcceptedBy: "Ann"})
	w.team(shippedTeam())
	w.start()
	w.cli("workflow", "run", "bug-fix", "Fix the answer")
	w.await("T1", task.Succeeded, "")
	w.contains(w.site().get("/tasks/T1/prompts"), helperLesson)
}

func TestLessonsFollowAMovedCheckoutAndCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.seedLesson(lesson.Lesson{Text: helperLesson, AcceptedBy: "Ann"})
	w.start().signal(syscall.SIGTERM)
	w.check(os.Rename(w.repo.Dir, w.dir.Dir+"/moved"))
	w.repo = fakerepo.At(t, w.dir.Dir+"/moved")
	w.set("projects", "[{name: app, path: ~/moved, test: ~/test.sh}]")
	w.start()
	worker, _ := w.promptsOfATask("Fix the answer")
	w.contains(worker, helperLesson)
	w.lacks(w.prompt("draft", 1), helperLesson)

	w.set("projects", "[{name: app, path: ~/moved, test: ~/test.sh, lessons: false}]")
	w.cli("reload")
	worker, reviewer := w.promptsOfATask("Fix it once more")
	w.lacks(worker+reviewer, helperLesson)
	w.contains(w.cli("lessons"), "has lessons off")
}

func TestAProjectWithLessonsOffPaysForNoCall(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "enabled: false")
	w.project("test: ~/test.sh, lessons: false")
	daemon := w.start()
	w.promptsOfATask("Fix the answer")
	w.hub.AddComment(1, fakegithub.PullComment{Author: "maintainer", Body: "We never use that helper."})
	w.hub.Merge(1)
	w.awaitOutcome(1, outcome.Untouched)
	daemon.passes(1)
	equal(w.world, "calls", w.lessonCalls(), 0)
}
