//go:build browser

package e2e_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

// browser is a Chromium that can reach nothing but the loopback address.
type browser struct {
	*world
	ctx context.Context //nolint:containedctx // It is the tab.
}

// browse logs in. Any complaint in the console fails the test,
// unless it is about a refused order or a daemon that is down, or contains one of the expected texts.
func (w *world) browse(expected ...string) browser {
	w.t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		w.t.Fatal("install Chromium, as `apt-get install chromium` does: ", err)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("hide-scrollbars", true))...)
	ctx, closeTab := chromedp.NewContext(allocator)
	expected = append(expected, "net::ERR_", "409 (Conflict)")
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err == nil && !slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(message.Text, text) }) {
				w.t.Errorf("in the console: %v", message)
			}
		}
	}()
	w.t.Cleanup(func() { closeTab(); stop(); <-heard })
	b := browser{world: w, ctx: ctx}
	b.do(chromedp.Navigate(w.cli("dash", "--no-open")))
	b.sees("#navigation", "Overview")
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.check(chromedp.Do(ctx, steps...))
}

func evaluate[Value any](b browser, script string) Value {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[Value](script, chromedp.EvalAwaitPromise))
	b.check(err)
	return value
}

// sees waits until an element that is in sight has the text.
func (b browser) sees(selector, text string) {
	b.t.Helper()
	script := fmt.Sprintf(`document.readyState === "complete" && [...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))`, selector, text)
	b.waitFor(selector+" to show "+text, func() bool {
		seen, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script)) // the page may be just loading
		return seen
	})
}

// settles waits until the buttons take orders.
func (b browser) settles() {
	b.t.Helper()
	evaluate[bool](b, `Promise.allSettled([...document.querySelectorAll("button")].flatMap(e => e.getAnimations()).map(a => a.finished)).then(() => true)`)
}

func (b browser) click(selector, text string) {
	b.t.Helper()
	b.sees(selector, text)
	b.settles()
	b.do(chromedp.Click(fmt.Sprintf(`//%s[contains(., %q)]`, selector, text)))
}

func TestABrowserTakesTasksThroughADaemonsRestart(t *testing.T) {
	t.Parallel()
	const tag = `<script>document.title = "run"</script><img src=x>`
	w := newWorld(t)
	w.script(script{
		worker:   `echo '` + tag + `' >&2; hold working; echo "Went on." >&2; echo '` + tag + `' >page.html; ` + fixes,
		reviewer: "hold reviewing; " + approves,
	})
	daemon := w.start()
	w.set("web", fmt.Sprintf("{listen: %q}", w.dir.Read(".openswarm/web/address")))
	b := w.browse()
	b.sees("#running", "Nothing is running")
	add := func(title string) {
		b.click("a", "New task")
		b.sees("h1", "New task")
		b.do(chromedp.SendKeys("//input[@name='title']", title+"\r"))
		b.sees("h1", title)
	}
	add("Show " + tag)
	evaluate[bool](b, `window.neverReloaded = true`)
	b.click("button", "Approve")
	b.sees(".track .current", "Worker")
	working := w.held("working")

	// What is being typed outlasts the page's changes, and the daemon too.
	b.do(chromedp.SendKeys("//textarea", "Half a thou"))
	daemon.signal(syscall.SIGKILL)
	working.expectDead()
	b.sees("#connection", "The connection is lost")
	w.start()
	w.held("working").release()
	b.sees(".track .current", "Reviewer")
	equal(w, "the page's state", evaluate[string](b, `[document.activeElement.value, window.neverReloaded, document.getElementById("connection").hidden].join()`), "Half a thou,true,true")
	equal(w, "the steps", evaluate[string](b, `[...document.querySelectorAll(".timeline header b")].map(e => e.textContent).join()`),
		"Created,Approved,Prepare,Preflight,Setup,Draft,Worker,Interrupted,Worker,Reviewer")
	w.held("reviewing").release()
	b.sees(".title .badge", "Succeeded")

	b.click("a", "Diff")
	b.sees(".diff .added", "+"+tag)
	b.click("a", "Log")
	b.sees("#log", tag)
	equal(w, "elements that the text made", evaluate[int](b, `document.querySelectorAll("main script, main img").length`), 0)

	add("Another")
	b.click("a", "Overview")
	b.click("button", "Approve")
	working = w.held("working")
	b.sees("#running-T2", "Iteration")
	b.do(chromedp.Navigate(w.site().address + "/tasks/T2/log"))
	b.sees("#log", tag)
	working.release()
	b.sees("#log", "Went on.")
	equal(w, "the lines of the log", evaluate[int](b, `document.getElementById("log").textContent.split("<script>").length`), 2)
	reviewing := w.held("reviewing")
	b.click("button", "Cancel task")
	b.sees(".title .badge", "Cancelled")
	reviewing.expectDead()
	w.contains(w.await("T2", task.Cancelled, task.ReasonCancelled).Text, "the dashboard")
}

func TestABrowsersPageChangesUnderAPersonsHand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: `[ $OPENSWARM_TASK_ID != T1 ] || hold working; echo "QUESTION: Which?"`})
	w.start()
	w.cli("task", "add", "One")
	w.cli("task", "add", "Two", "--body", strings.Repeat("More.\n\n", 20))
	b := w.browse()
	b.sees("body[data-live=true] .asked.long", "More.")

	// The second click of a double one comes just as the next task's button has taken the place.
	evaluate[bool](b, `!!new MutationObserver((_, observer) => {
		if (document.getElementById("approve-T1")) return;
		observer.disconnect();
		document.querySelector("#approve-T2 button").click();
	}).observe(document.body, {childList: true, subtree: true})`)
	b.click("button", "Approve")
	b.sees("#running-T1", "Worker")
	equal(w, "errors", b.textOf(".error"), "")
	equal(w, "the next task", w.show("T2").Status, task.AwaitingApproval)

	w.seed(`UPDATE tasks SET title = 'Reworded', details = json_set(details, '$.approval.textDigest', 'new') WHERE id = 'T2' AND $1`, 1)
	b.sees("#request-T2", "Reworded")
	b.click("button", "Approve")
	b.sees("#approve-T2 .error", "has just changed")
	b.click("button", "Approve")
	b.sees("#request-T2", "Which?")

	b.do(chromedp.Navigate(w.site().address+"/tasks/T1"), chromedp.SendKeys("//textarea", "Half a thou"))
	w.held("working").release()
	b.sees("#resume-T1", "Answer")
	equal(w, "what was being typed", evaluate[string](b, `document.activeElement.value ?? ""`), "Half a thou")
	b.click("button", "Steer")
	b.sees("#head:not(:has(#steer-T1))", "Which?")
	b.sees(".timeline", "Half a thou")
}

func TestABrowserEditsAndAcceptsALesson(t *testing.T) {
	t.Parallel()
	const tag = `<img src=x>`
	w := newWorld(t)
	w.seedLesson(lesson.Lesson{Text: "Never write " + tag + "."})
	w.start()
	b := w.browse()
	b.click("a", "Lessons from review")
	b.sees("#proposed", tag)
	equal(w, "elements that the text made", evaluate[int](b, `document.querySelectorAll("main img").length`), 0)
	b.click("a", "Edit")
	b.sees("h1", "Edit L1")
	b.do(chromedp.SendKeys("//textarea[@name='paths']", "docs/"))
	b.click("button", "Save")
	b.sees("#proposed", "L1.2")
	b.click("button", "Accept")
	b.sees("#accepted", "docs/")
	equal(w, "who accepted it", w.lessons()[0].AcceptedBy, "the dashboard")
}

// With SCREENSHOTS, it keeps a picture of each in that folder, and with SCREENSHOT one for the README.
func TestEveryPageFitsABrowserOfEitherWidth(t *testing.T) {
	t.Parallel()
	empty := newWorld(t)
	empty.cli("task", "add", "Fix the answer")
	for name, w := range map[string]*world{"empty": newWorld(t), "new": empty, "full": newBusyShop(t)} {
		paths := []string{"/", "/history", "/pulls", "/stats", "/lessons", "/workflows", "/operations", "/cost", "/schedules", "/worktrees", "/new", "/evals"}
		ofTasks := []string{"/tasks/T1", "/tasks/T1/diff", "/tasks/T1/log", "/tasks/T1/prompts"}
		if name == "full" {
			paths = append(append(paths, ofTasks...), "/tasks/T4", "/tasks/T5", "/tasks/T1/log?q=fail", "/worktrees/T3/remove", "/lessons/L1")
			w.seedLesson(lesson.Lesson{Text: "Round money once, with `roundCents`, after all discounts.", Paths: []string{"cart.js", "src/billing/"}})
			w.seedLesson(lesson.Lesson{Text: "Give each bug fix a test that failed before it.", AcceptedBy: "Ann on Discord"})
		} else if w.start(); name == "new" {
			paths = ofTasks
		}
		w.browse().tour(name, paths...)
	}

	midStory := newWorld(t)
	busy := shippedTeam()
	busy["verifier"] = `if first verifier; then again "Count once more."; else hold verifier; fi`
	midStory.team(busy)
	midStory.start()
	midStory.cli("workflow", "run", "feature-dev", "Fix the answer")
	midStory.held("verifier")
	midStory.browse().tour("workflow", "/", "/tasks/T1")

	evaluated := newWorld(t).withPast()
	evaluated.withSpender("finish")
	evaluated.start()
	evaluated.evaluate()
	evaluated.browse().tour("eval", "/evals", "/evals/E1", "/tasks/E1.4")

	loggedOut := empty.browse("401 (Unauthorized)")
	evaluate[bool](loggedOut, `localStorage.clear(), true`)
	loggedOut.do(chromedp.Reload())
	loggedOut.sees("h1", "You are not logged in")
	loggedOut.lookAt("logged-out")

	squads := newSquadWorld(t, squadScript{})
	squads.start()
	done := squads.operate(squad.Completed, "Find the answer", "--squad", "research")
	squads.squadScript(squadScript{operator: "true"})
	failed := squads.operate(squad.Failed, "Review the answer", "--squad", "code-review")
	squads.browse().tour("squads", "/operations", "/operations/"+done.ID, "/operations/"+failed.ID, "/tasks/"+done.ID)
}

func (b browser) tour(name string, paths ...string) {
	b.t.Helper()
	for _, path := range paths {
		b.do(chromedp.Navigate(b.site().address + path))
		b.sees("body[data-live=true]", "OpenSwarm")
		b.lookAt(name + strings.NewReplacer("/", "-", "?", "-").Replace(path))
	}
}

// smallTargets lists the controls that are under 44 pixels high. Links in running text are exempt.
const smallTargets = `[...document.querySelectorAll("button, .button, nav a, summary, select, textarea, input:not([type=checkbox])")]
	.filter(e => e.checkVisibility() && e.offsetHeight < 44).map(e => e.outerHTML.slice(0, 80)).join()`

// expectAccessible runs all of axe-core's default rules. `make test-browser` installs it.
func (b browser) expectAccessible(name string) {
	b.t.Helper()
	if !evaluate[bool](b, `"axe" in window`) {
		axe, err := os.ReadFile("../tools/axe/node_modules/axe-core/axe.min.js")
		b.check(err)
		evaluate[bool](b, string(axe)+"; true")
	}
	b.settles()
	equal(b.world, "the violations on "+name, evaluate[string](b, `axe.run({iframes: false, preload: false, resultTypes: ["violations"]}).then(({violations}) =>
		violations.map(v => v.id + ": " + v.nodes.slice(0, 3).map(n => n.target + " " + n.failureSummary).join("; ")).join("\n"))`), "")
}

func (b browser) lookAt(name string) {
	b.t.Helper()
	keep := func(path string, picture chromedp.Action[[]byte]) {
		content, err := chromedp.Run(b.ctx, picture)
		b.check(err)
		b.check(os.WriteFile(path, content, 0o600))
	}
	for _, width := range []int64{360, 1280} {
		b.do(chromedp.EmulateViewport(width, 720))
		equal(b.world, fmt.Sprint("the width of ", name), evaluate[int64](b, `document.documentElement.scrollWidth`), width)
		if width < 1280 {
			equal(b.world, "what is too small for a thumb on "+name, evaluate[string](b, smallTargets), "")
		}
		for _, scheme := range []string{"light", "dark"} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
				{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
			}})
			b.check(err)
			b.expectAccessible(fmt.Sprint(name, " at ", width, ", ", scheme))
			if os.Getenv("SCREENSHOTS") != "" {
				keep(filepath.Join(os.Getenv("SCREENSHOTS"), fmt.Sprint(name, "-", width, "-", scheme, ".png")), chromedp.FullScreenshot(100))
			}
		}
	}
	if path := os.Getenv("SCREENSHOT"); path != "" && name == "full-" {
		keep(path, chromedp.FullScreenshot(100))
	}
}

// BenchmarkBrowser measures the time from an event until the page of its task has changed.
func BenchmarkBrowser(tb *testing.B) {
	w := newWorld(tb)
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	b := w.browse()
	b.do(chromedp.Navigate(w.site().address + "/tasks/" + id))
	b.sees("body[data-live=true]", "OpenSwarm")
	var delays []time.Duration
	for tb.Loop() {
		evaluate[bool](b, `!!(window.changed = new Promise(done => new MutationObserver(() => done(Date.now())).observe(document.querySelector(".timeline"), {childList: true})))`)
		w.cli("steer", id, "Go on.")
		shown, events := time.UnixMilli(evaluate[int64](b, `window.changed`)), w.show(id).Events
		delays = append(delays, shown.Sub(events[len(events)-1].Time))
	}
	report(tb, "shown", delays)
}
