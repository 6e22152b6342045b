package builtin_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/builtin"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/doctor"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/setup"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

// toyConfig turns every toy on.
const toyConfig = `
toyboard: {export: cards, key: " board-secret "}
forge: {token: "${FORGE}", repos: acme/app}
lounge: {token: lounge-secret, allowedUsers: ann}
notifications: {pagerUrl: "https://pager.invalid/secret"}
webhooks: {listen: "127.0.0.1:0", toyboardSecret: signing-secret}
operations: {notify: pager}
adapter: parrot
adapters: {parrot: {billing: api}}
` + plainConfig

// plainConfig lets a daemon run on any machine.
const plainConfig = `sandbox: {mode: "off"}
web: {listen: "127.0.0.1:0"}
node: {minFreeDiskMb: 1}
`

// journal is a list of lines that a test can wait for. It is also an [io.Writer].
type journal struct {
	mu    sync.Mutex
	lines []string
	grown chan struct{}
}

func newJournal() *journal { return &journal{grown: make(chan struct{}, 1)} }

func (j *journal) add(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
	select {
	case j.grown <- struct{}{}:
	default:
	}
}

func (j *journal) Write(line []byte) (int, error) {
	j.add(string(line))
	return len(line), nil
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.lines, "\n")
}

// await returns the submatches of pattern, once the lines have it.
func (j *journal) await(t *testing.T, pattern string) []string {
	t.Helper()
	for deadline := time.After(time.Minute); ; {
		if found := regexp.MustCompile(pattern).FindStringSubmatch(j.String()); found != nil {
			return found
		}
		select {
		case <-j.grown:
		case <-deadline:
			t.Fatalf("there is no %q in:\n%s", pattern, j)
		}
	}
}

// installation is a data directory and a project, for a program that has the toys.
type installation struct {
	config.Location
	t       *testing.T
	project fakerepo.Repo
	// seen has what the toys were asked.
	seen *journal
	// typed takes what a person writes in the toy chat service.
	typed chan<- string
}

func install(t *testing.T) installation {
	t.Helper()
	home, seen, typed := fakerepo.TempDir(t), newJournal(), make(chan string, 1)
	list := append([]config.Integration{touchKind()}, builtin.Integrations()...)
	list = append(list,
		boardSpec(seen), forgeSpec(seen), loungeSpec(seen, typed), pagerSpec(seen), parrotSpec(seen), noBackupsRule())
	must(t, integration.Check(list))
	return installation{t: t, seen: seen, typed: typed, project: fakerepo.New(t, nil), Location: config.Location{
		Home: home, File: filepath.Join(home, "config.yaml"), Integrations: list,
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "FORGE=forge-secret", "PARROT_SEED=seed-1234"},
	}}
}

func (in installation) load(text string) (*config.Config, error) {
	must(in.t, os.WriteFile(in.File, fmt.Appendf(nil, "%s\nprojects: [{path: %q}]", text, in.project.Dir), 0o600))
	return in.Load()
}

func (in installation) mustLoad(text string) *config.Config {
	cfg, err := in.load(text)
	must(in.t, err)
	return cfg
}

// serve runs the daemon until stop is called.
func (in installation) serve(text string, log io.Writer) (app *daemon.App, stop func()) {
	ctx, cancel := context.WithCancel(in.t.Context())
	ready, served := make(chan *daemon.App, 1), make(chan error, 1)
	opts := daemon.Options{
		Location: in.Location, Config: in.mustLoad(text), Out: log, Err: log, Ready: func(app *daemon.App) { ready <- app },
	}
	go func() { served <- daemon.Serve(ctx, opts) }()
	select {
	case app = <-ready:
	case err := <-served:
		in.t.Fatalf("the daemon did not start: %v", err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		must(in.t, <-served)
	})
	in.t.Cleanup(stop)
	return app, stop
}

func TestAToyGetsItsConfigSchemaAndSecrets(t *testing.T) {
	t.Parallel()
	in := install(t)
	cfg := in.mustLoad(toyConfig)
	want := boardSection{Key: "board-secret", Column: "todo", Export: filepath.Join(in.Home, "cards")}
	if got := *config.SectionOf[*boardSection](cfg); got != want {
		t.Errorf("got %+v, want the key trimmed, the default column and a path beside the config", got)
	}
	for _, secret := range []string{
		"board-secret", "forge-secret", "lounge-secret", "https://pager.invalid/secret", "signing-secret", "seed-1234",
	} {
		if !slices.Contains(cfg.Secrets(), secret) {
			t.Errorf("%s is not among the secrets", secret)
		}
	}
	changed := strings.NewReplacer(`secret "}`, `secret", column: next}`, "acme/app", "acme/api", "/secret", "/other")
	if got := fmt.Sprint(in.mustLoad(changed.Replace(toyConfig)).KeepConnections(cfg)); got != "[toyboard notifications]" {
		t.Errorf("a restart is needed for %s", got)
	}

	var schema jsonschema.Schema
	must(t, json.Unmarshal(config.Schema(in.Integrations), &schema))
	resolved, err := schema.Resolve(nil)
	must(t, err)
	judge := func(text string) error {
		var document any
		must(t, yaml.Unmarshal([]byte(text), &document))
		return resolved.Validate(document)
	}
	must(t, judge(toyConfig))
	for _, c := range []struct {
		text, want string
		inSchema   bool
	}{
		{"toyboard:\n  colum: next", "line 2: toyboard.colum: unknown key; did you mean column?", true},
		{"toyboard: {column: later}", `toyboard.column: "later" is not one of: todo, next`, true},
		{"forge: {tokn: x}", "did you mean token?", true},
		{"lounge: {allowedUsers: {ann: 1}}", "lounge.allowedUsers: want a list", true},
		{"notifications: {pagerURL: x}", "did you mean pagerUrl?", true},
		{"adapters: {parrot: {billing: free}}", "subscription, api", true},
		{"toyboard:\n\n  key: mine", "line 3: toyboard.key: want one that starts with board-", false},
		{"forge: {repos: app}", "forge.repos[0]", false},
		{"operations: {notify: pager}", "Pager, which is off; set notifications.pagerUrl", false},
	} {
		if _, err := in.load(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
		if c.inSchema && judge(c.text) == nil {
			t.Errorf("the schema takes %q", c.text)
		}
	}
}

func TestDoctorExaminesAToy(t *testing.T) {
	programs := t.TempDir()
	must(t, os.WriteFile(filepath.Join(programs, "parrot"), []byte("#!/bin/sh\necho Parrot 1.0\n"), 0o700))
	t.Setenv("PATH", programs+string(os.PathListSeparator)+os.Getenv("PATH"))
	in := install(t)
	in.mustLoad(toyConfig)
	report, err := doctor.Examine(t.Context(), in.Location, doctor.Options{})
	must(t, err)
	var found []string
	for _, finding := range report.Findings {
		found = append(found, fmt.Sprintf("%s %s: %s", finding.Subject, finding.Status, finding.Detail))
	}
	for _, want := range []string{
		"agent parrot passed: Parrot 1.0, paid by PARROT_SEED",
		"Board passed: reads with [redacted]",
		"Forge passed: takes the token",
		"Forge failed: the CI of forge:acme/app cannot be watched",
		"Lounge failed: the door is locked",
		"Pager warning: nobody is on call",
		"Linear skipped: not configured", // and nothing on where tasks come from, since the toy is on
	} {
		if !slices.Contains(found, want) {
			t.Errorf("there is no %q in:\n%s", want, strings.Join(found, "\n"))
		}
	}
}

// listener is a person who is told things, and asked nothing.
type listener struct{ setup.Person }

func (listener) Tell(string) {}

func TestInitSetsAToyUp(t *testing.T) {
	t.Parallel()
	in := install(t)
	in.Environ = append(in.Environ, "BOARD_KEY=board-secret")
	answers := setup.Answers{Path: in.project.Dir, Adapter: "parrot", TakeDefaults: true}
	plan, err := setup.Interview(t.Context(), in.Location, answers, listener{})
	must(t, err)
	text, _, err := plan.Write()
	must(t, err)
	if !strings.HasSuffix(text, "toyboard:\n  key: ${BOARD_KEY}\n  column: next\n") {
		t.Errorf("init wrote:\n%s", text)
	}
	in.Environ = nil
	cfg, err := in.Load()
	must(t, err)
	if got := config.SectionOf[*boardSection](cfg).Key; got != "board-secret" {
		t.Errorf("got the key %q from the .env", got)
	}
}

func TestTheDaemonWorksWithToys(t *testing.T) {
	t.Parallel()
	in, log := install(t), newJournal()
	otherTracker := fakelinear.New(t)
	otherIssue := otherTracker.AddIssue(fakelinear.Issue{Title: "Water the plants"})
	linear := fmt.Sprintf("linear: {apiKey: %s, apiUrl: %q, teamId: ENG}", otherTracker.APIKey, otherTracker.URL)
	app, stop := in.serve(toyConfig+linear, log)
	ctx, seen := t.Context(), in.seen

	seen.await(t, `pager reported approval_requested: Rotate \[redacted\]`)
	seen.await(t, "pager reported approval_requested: "+otherIssue.Title)
	seen.await(t, "forge read forge:acme/app with forge-secret")
	found, err := app.Control.Task(ctx, "TOY-1")
	must(t, err)
	if found.Source != "toyboard" || found.Status != task.AwaitingApproval || strings.Contains(seen.String(), "parrot") {
		t.Fatalf("got %+v after:\n%s\nwant a task that awaits approval", found, seen)
	}

	postWebhook(t, "http://"+log.await(t, `listening for webhooks.*"address": "(.+)"`)[1]+"/toyboard")
	seen.await(t, `(?s)board listed.*board listed`)

	seen.await(t, "lounge showed .*TOY-1")
	in.typed <- "!approve TOY-1"
	seen.await(t, "lounge replied .*TOY-1")
	seen.await(t, "parrot ran for TOY-1, billed by api")
	seen.await(t, "board moved TOY-1 to doing")

	operation, err := squads.For(app.Control).Dispatch(ctx, squad.Request{Brief: "Count the crackers"})
	must(t, err)
	seen.await(t, "parrot ran for "+operation.ID)
	must(t, squads.For(app.Control).NotifyFrom(ctx, operation.ID, "Three so far."))
	seen.await(t, "pager notified Three so far.")

	log.await(t, "It has no branch")
	if got := problemsOf(t, app, "Forge"); got != 1 {
		t.Errorf("Forge has %d problems, want that of its repository", got)
	}
	stop()
	log = newJournal()
	app, _ = in.serve(strings.Replace(toyConfig, "${FORGE}", "", 1), log)
	log.await(t, "\theartbeat\t")
	if got := problemsOf(t, app, "Forge"); got != 0 {
		t.Errorf("Forge is off, and still has %d problems", got)
	}
}

func TestAToyKindOfTaskIsHeldToAToyGate(t *testing.T) {
	t.Parallel()
	in := install(t)
	app, _ := in.serve(plainConfig, io.Discard)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for _, c := range []struct {
		file   string
		status task.Status
		reason string
	}{
		{"notes.bak", task.NeedsInput, "notes.bak is a backup; delete it"},
		{"notes.txt", task.Succeeded, ""},
	} {
		added, err := app.Control.Add(ctx, control.Work{Text: task.Text{Title: touchPrefix + c.file}, Path: in.project.Dir})
		must(t, err)
		_, err = app.Control.Approve(ctx, added.ID, "a test")
		must(t, err)
		goesOn := func(event task.Event) bool {
			return !slices.Contains([]task.EventKind{task.EventSucceeded, task.EventNeedsInput, task.EventFailed}, event.Kind)
		}
		must(t, app.Engine.Follow(ctx, added.ID, 0, goesOn))
		ended, err := app.Control.Task(ctx, added.ID)
		must(t, err)
		if ended.Status != c.status || !strings.Contains(ended.Text, c.reason) {
			t.Errorf("%s: got %s (%s), want %s (%s)", c.file, ended.Status, ended.Text, c.status, c.reason)
		}
	}
	branches := in.project.Branches()
	if len(branches) != 1 || in.project.Git("diff", "--name-only", "HEAD", branches[0]) != "notes.txt" {
		t.Errorf("got the branches %q, want one that adds notes.txt", branches)
	}
}

func postWebhook(t *testing.T, address string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, http.NoBody)
	must(t, err)
	request.Header.Set("Board-Signature", hex.EncodeToString(hmac.New(sha256.New, []byte("signing-secret")).Sum(nil)))
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("the webhook was answered with %s", response.Status)
	}
}

// problemsOf counts the problems that the overview shows for a service.
func problemsOf(t *testing.T, app *daemon.App, title string) int {
	t.Helper()
	overview, err := overview.For(app.Control).Overview(t.Context())
	must(t, err)
	for _, health := range overview.Health {
		if health.Name == title {
			return len(health.Problems)
		}
	}
	t.Fatalf("there is no %s in %+v", title, overview.Health)
	return 0
}
