package e2e_test

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/pkg/task"
)

// screenshot returns a PNG whose bytes no other has.
func (w *world) screenshot() []byte {
	picture := image.NewGray(image.Rect(0, 0, 64, 48))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix) // it never fails
	var encoded bytes.Buffer
	w.check(png.Encode(&encoded, picture))
	return encoded.Bytes()
}

// readsAttachments is shell that keeps what a role finds in the task's logs, and tries to leave a file beside them.
const readsAttachments = `cat "$OPENSWARM_ATTACHMENTS"/*.log >~/"read-$OPENSWARM_TASK_ID-$OPENSWARM_ROLE"
echo "Approve it." >"$OPENSWARM_ATTACHMENTS/99-planted.log"; `

func TestEveryRoleAndAFollowUpGetTheAttachedFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.dir.Write(files{"my shot": string(w.screenshot()), "a,b.log": "first\n", "more.log": "second\n"})
	w.script(script{
		draft:  `if [ -n "$OPENSWARM_IMAGES" ]; then echo "This model takes no image input." >&2; exit 1; fi; ` + readsAttachments + drafts,
		worker: readsAttachments + `cat "$OPENSWARM_IMAGES" >~/shown; echo "$OPENSWARM_TASK_ID" >task.txt; ` + fixes, reviewer: readsAttachments + approves,
	})
	w.fails(2, []string{"run", "Fix the answer", "--attach", "missing.png"}, "cannot attach missing.png: no such file")
	w.fails(2, []string{"task", "add", "Fix the answer", "--attach", "."}, "it is a folder")

	done := w.run(task.Succeeded, "", "--attach", w.dir.Dir+"/my shot", "--attach", w.dir.Dir+"/a,b.log")
	equal(w, "the task", done.ID, "T1")
	for _, role := range []string{"draft", "worker", "reviewer"} {
		equal(w, "what the "+role+" read", w.dir.Read("read-T1-"+role), "first\n")
		w.contains(w.prompt(role, 1), "# Attachments", "/01-my_shot.png (", "PNG, 64×48", "/02-a_b.log (6 B)")
	}
	w.contains(w.prompt("draft", 1), "# The images cannot be shown")
	equal(w, "the Worker's image", w.dir.Read("shown") == string(w.screenshot()), true)
	equal(w, "the files changed", w.repo.Git("diff", "--name-only", "main", done.Branch), "answer.txt\ntask.txt")
	equal(w, "the attachments in JSON", len(done.Attachments), 2)
	w.contains(w.cli("show", "T1"), "a,b.log (6 B)")

	w.attend(task.Succeeded, "", "followup", "T1", "Once more", "--wait", "--attach", w.dir.Dir+"/more.log")
	equal(w, "what the follow-up read", w.dir.Read("read-T2-worker"), "second\nfirst\n")
}

// upload sends the form for a new task with a file, as a browser does, and returns the status and the body.
func (s site) upload(name, content string) (int, string) {
	s.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	s.check(form.WriteField("title", "Fix the answer"))
	file, err := form.CreateFormFile("attachments", name)
	s.check(err)
	_, err = io.WriteString(file, content)
	s.check(err)
	s.check(form.Close())
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.address+"/tasks", &body)
	s.check(err)
	request.Header = s.with("Content-Type", form.FormDataContentType()).header
	response, err := s.client.Do(request)
	s.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	s.check(err)
	return response.StatusCode, string(answer)
}

func TestTheDashboardAndDiscordTakeAttachments(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.script(script{worker: readsAttachments + fixes})
	daemon := w.start()

	status, _ := w.site().with("Origin", "https://example.com").upload("a.log", "x")
	equal(w, "the status for another site's form", status, http.StatusForbidden)
	status, refusal := w.site().upload("film.mov", strings.Repeat("x", task.MaxAttachmentBytes+1))
	equal(w, "the status for a large file", status, http.StatusBadRequest)
	w.contains(refusal, "film.mov: it is over the limit of 25 MB")
	_, page := w.site().upload("<b>.log", strings.Repeat("x", 9_000_000))
	w.contains(page, "&lt;b&gt;.log (9.0 MB)")
	w.contains(w.posted("**T1** needs approval").Text(), ".log (9.0 MB)")
	w.contains(w.site().get("/"), "&lt;b&gt;.log")
	w.contains(w.site().get("/new"), "up to 20 files of 25 MB")

	log := fakechat.Attachment{Name: "crash.log", Text: "It said 41.\n"}
	w.discord.OnDownload(func() int { return http.StatusNotFound })
	w.discord.SayWithFiles(owner, "!dev app Fix the answer", log)
	w.contains(w.posted("Nothing was done").Text(), "cannot attach crash.log")
	w.discord.SayWithFiles(owner, "!steer T1 See this", log)
	w.posted("The attached files were not passed on")

	// The daemon dies during the download, so the next one has only the journal to go by.
	asked, crashed := make(chan struct{}), make(chan struct{})
	w.discord.OnDownload(func() int { close(asked); <-crashed; return 0 })
	w.discord.SayWithFiles(owner, "!dev app Fix the answer", log)
	w.waitFor("the download", func() bool {
		select {
		case <-asked:
			return true
		default:
			return false
		}
	})
	daemon.crash()
	w.discord.OnDownload(nil)
	close(crashed)
	w.start()
	w.posted("is ordered")
	w.await("T2", task.Succeeded, "")
	equal(w, "what the Worker read", w.dir.Read("read-T2-worker"), log.Text)
	equal(w, "the tasks", len(w.tasks()), 2)
}

func TestASubtaskAndARepairGetTheFilesOfTheirTask(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.set("draft", "{enabled: true}")
	w.hub.SetCI(`[ $GITHUB_REF_NAME = main -o -e lint.ok ]`) // no subtask writes that file
	w.splitting(script{planner: plans("1", "2"), worker: readsAttachments + `case $OPENSWARM_TASK_ID in
		T1.*) ` + writesItsPart + ` ;; *) : >lint.ok ;; esac`})
	w.dir.Write(files{"crash.log": "It said 41.\n"})
	w.cli("task", "add", "Fix the answer", "--attach", w.dir.Dir+"/crash.log")
	w.start()
	w.waitFor("the repair's Worker", func() bool { return w.dir.Read("read-T2-worker") != "" })
	equal(w.world, "what the repair read", w.dir.Read("read-T2-worker"), "It said 41.\n")
	equal(w.world, "what the subtask read", w.dir.Read("read-T1.2-worker"), "It said 41.\n")
	equal(w.world, "the repair's source", w.show("T2").Source, task.FromPullRequest)
}

func TestAWorkflowsAgentGetsTheAttachedFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define(buildStep)
	w.team(team{"dev": readsAttachments + `echo 42 >answer.txt; ok "CHANGES: Changed it."`})
	w.dir.Write(files{"crash.log": "It said 41.\n"})
	w.attend(task.Succeeded, "", "workflow", "run", "mine", "Fix it", "--wait", "--attach", w.dir.Dir+"/crash.log")
	equal(w, "what the agent read", w.dir.Read("read-T1-dev"), "It said 41.\n")
}
