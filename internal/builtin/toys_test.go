package builtin_test

// This file has a toy of each kind of integration, made as CONTRIBUTING.md describes. A real one has a package of its
// own, and implements all of its seam. A toy embeds the seam's interface in place of the methods that no test reaches.

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/inbound"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/publisher"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/runner"
)

// A tracker.

type boardSection struct {
	Key    config.Secret `yaml:"key"`
	Column string        `oneOf:"todo next" yaml:"column"`
	Export string        `yaml:"export"`
}

func (s *boardSection) On() bool { return s.Key != "" }

func (s *boardSection) Validate(check config.Checker) {
	if s.Export != "" {
		s.Export = check.Path("export", s.Export)
	}
	if s.On() && !strings.HasPrefix(string(s.Key), "board-") {
		check.Fail("key", "want one that starts with board-")
	}
}

func boardSpec(seen *journal) integration.Spec {
	return integration.Spec{
		Name: "toyboard", Title: "Board",
		NewSection:     func() config.Section { return &boardSection{Column: "todo"} },
		TokenVariables: []string{"BOARD_KEY"},
		OpenTracker: func(deps integration.Deps) (tracker.Tracker, error) {
			return board{section: config.SectionOf[*boardSection](deps.Config), seen: seen}, nil
		},
		Webhook: &inbound.Webhook{
			SignatureHeader: "Board-Signature",
			Read:            func([]byte) (inbound.Hint, error) { return inbound.Hint{Issues: true}, nil },
		},
		Doctor: func(_ context.Context, deps integration.Deps, findings integration.Findings) {
			findings.Pass("reads with " + string(config.SectionOf[*boardSection](deps.Config).Key))
		},
		Setup: &integration.Setup{
			Pitch: "With Board, its cards become tasks.",
			Ask: func(_ context.Context, iv integration.Interview) {
				if key := iv.ObtainToken(func(string) error { return nil }); key != "" {
					iv.SetToken("key", key)
					iv.Set("column", iv.Ask("Column", "next"))
				}
			},
		},
	}
}

// board has one issue, whose title gives its key away.
type board struct {
	section *boardSection
	seen    *journal
}

func (board) Info() tracker.Info {
	return tracker.Info{Name: "toyboard", Title: "Board", ReadSubject: "toyboard"}
}
func (b board) Lists(state string) bool { return state == b.section.Column }

func (b board) OpenIssues(ctx context.Context) ([]tracker.Issue, error) {
	b.seen.add("board listed")
	return b.Issues(ctx, nil)
}

func (b board) Issues(context.Context, []string) ([]tracker.Issue, error) {
	return []tracker.Issue{{
		Key: "1", Identifier: "TOY-1", Title: "Rotate " + string(b.section.Key),
		State: b.section.Column, Progress: runner.Todo,
		Targets: tracker.Targets{Todo: b.section.Column, InProgress: "doing", Done: "done"},
	}}, nil
}

func (b board) Move(_ context.Context, issue tracker.Issue, state string) error {
	b.seen.add("board moved " + issue.Identifier + " to " + state)
	return nil
}

func (board) AddLabel(context.Context, tracker.Issue, string) error    { return nil }
func (board) RemoveLabel(context.Context, tracker.Issue, string) error { return nil }
func (board) Comment(context.Context, tracker.NewComment) error        { return nil }

// A code host.

type forgeSection struct {
	config.CodeHost
	URL string `yaml:"url"`
}

func (s *forgeSection) Validate(check config.Checker) { check.URL("url", s.URL) }

var forgeInfo = codehost.Info{
	Name: "forge", Title: "Forge", TokenKey: "forge.token", ReposKey: "forge.repos", WatchSubject: "forge pull requests",
}

func forgeSpec(seen *journal) integration.Spec {
	return integration.Spec{
		Name: forgeInfo.Name, Title: forgeInfo.Title,
		NewSection: func() config.Section { return &forgeSection{} },
		Subjects:   []string{forgeInfo.WatchSubject},
		OpenHost:   func(deps integration.Deps) (codehost.Host, error) { return forge{deps: deps, seen: seen}, nil },
		Doctor: func(_ context.Context, _ integration.Deps, findings integration.Findings) {
			findings.Pass("takes the token")
		},
	}
}

type forge struct {
	deps integration.Deps
	seen *journal
}

func (forge) Info() codehost.Info                     { return forgeInfo }
func (f forge) Configured() bool                      { return f.deps.Token() != "" }
func (forge) Owns(name string) bool                   { return strings.HasPrefix(name, "forge:") }
func (forge) ParseRemote(string) (string, bool)       { return "", false }
func (forge) ParsePullURL(string) (string, int, bool) { return "", 0, false }

func (f forge) Repo(name string) (codehost.Repo, bool) {
	return forgeRepo{name: name, token: f.deps.Token(), seen: f.seen}, f.Owns(name) && f.Configured()
}

func (f forge) Watched() []string {
	var names []string
	for _, name := range f.deps.Repos() {
		names = append(names, "forge:"+name)
	}
	return names
}

type forgeRepo struct {
	codehost.Repo
	name, token string
	seen        *journal
}

func (forgeRepo) Info() codehost.Info { return forgeInfo }
func (r forgeRepo) FullName() string  { return r.name }

func (r forgeRepo) DefaultBranch(context.Context) (codehost.Branch, error) {
	r.seen.add("forge read " + r.name + " with " + r.token)
	return codehost.Branch{}, &codehost.Error{Host: forgeInfo, Kind: codehost.NotFound, Message: "It has no branch."}
}

// A chat service.

type loungeSection struct {
	Token        config.Secret    `yaml:"token"`
	AllowedUsers config.OneOrMany `yaml:"allowedUsers"`
}

func (s *loungeSection) On() bool                { return s.Token != "" }
func (s *loungeSection) Validate(config.Checker) {}

func loungeSpec(seen *journal, typed <-chan string) integration.Spec {
	return integration.Spec{
		Name: "lounge", Title: "Lounge",
		NewSection: func() config.Section { return &loungeSection{} },
		OpenChat: func(deps integration.Deps) (chatops.Transport, chatops.Commanders, error) {
			section := config.SectionOf[*loungeSection](deps.Config)
			return lounge{seen: seen, typed: typed}, chatops.Commanders{Users: section.AllowedUsers}, nil
		},
		Doctor: func(_ context.Context, _ integration.Deps, findings integration.Findings) {
			findings.Fail("the door is locked", "open it")
		},
	}
}

// lounge has one channel, in which Ann writes what is sent on typed.
type lounge struct {
	chatops.Transport
	seen  *journal
	typed <-chan string
}

func (lounge) Service() chatops.Service {
	return chatops.Service{Name: "lounge", Title: "Lounge", ChannelID: "sofa"}
}

func (l lounge) Listen(ctx context.Context, _ []chatops.SlashCommand, listener chatops.Listener) error {
	listener.SessionStarted()
	for {
		select {
		case <-ctx.Done():
			return nil
		case text := <-l.typed:
			listener.Received(chatops.Incoming{
				ID: rand.Text(), Position: chatops.Position(time.Now().UnixNano()), Text: text,
				User: chatops.User{ID: "ann", Name: "Ann"},
			})
		}
	}
}

func (l lounge) Send(_ context.Context, post chatops.Post) (string, error) {
	l.seen.add("lounge showed " + post.Message.Head)
	return rand.Text(), nil
}

func (l lounge) Reply(_ context.Context, reply chatops.Reply) error {
	l.seen.add("lounge replied " + reply.Message.Head)
	return nil
}

func (lounge) History(context.Context, string, chatops.Position) ([]chatops.Incoming, error) {
	return nil, nil
}

func (lounge) Edit(context.Context, string, chatops.Message) error { return nil }
func (lounge) StartThread(context.Context, string, string) error   { return nil }
func (lounge) PositionBefore(t time.Time) chatops.Position         { return chatops.Position(t.UnixNano() - 1) }
func (lounge) TimeOf(position chatops.Position) time.Time          { return time.Unix(0, int64(position)) }
func (lounge) Escape(text string) string                           { return text }
func (lounge) Prose(text string) string                            { return text }
func (lounge) Bold(markup string) string                           { return markup }
func (lounge) Time(t time.Time) string                             { return t.Format(time.Kitchen) }
func (lounge) DateTime(t time.Time) string                         { return t.Format(time.DateTime) }
func (lounge) Link(threadID string) string                         { return threadID }

// A one-way sender, which takes both reports and notifications.

type pagerSection struct {
	URL config.Secret `yaml:"pagerUrl"`
}

func (s *pagerSection) On() bool                      { return s.URL != "" }
func (s *pagerSection) Validate(check config.Checker) { check.URL("pagerUrl", string(s.URL)) }

func pagerSpec(seen *journal) integration.Spec {
	return integration.Spec{
		Name: "pager", Title: "Pager",
		NewSection: func() config.Section { return &pagerSection{} },
		OpenReporter: func(integration.Deps) outbox.Sender {
			return func(_ context.Context, delivery outbox.Delivery) error {
				seen.add("pager reported " + string(delivery.Event.Kind) + ": " + delivery.Task.Title)
				return nil
			}
		},
		OpenNotifier: func(integration.Deps) outbox.Sender {
			return func(_ context.Context, delivery outbox.Delivery) error {
				seen.add("pager notified " + delivery.Body)
				return nil
			}
		},
		Doctor: func(_ context.Context, _ integration.Deps, findings integration.Findings) {
			findings.Warn("nobody is on call", "add somebody")
		},
	}
}

// A runtime.

func parrotSpec(seen *journal) runtimes.Spec {
	return runtimes.Spec{
		Runtime: config.Runtime{Name: "parrot", Title: "Parrot", KeyVariables: []string{"PARROT_SEED"}},
		Open: func(site harness.Site, settings config.Adapters) runtimes.Runtime {
			return parrot{site: site, settings: *settings.Agents["parrot"], seen: seen}
		},
	}
}

type parrot struct {
	site     harness.Site
	settings config.AgentAdapter
	seen     *journal
}

func (p parrot) Account() (harness.Account, error) {
	payer := harness.FirstSet(p.site.Env.ForChild("PARROT_SEED"), "PARROT_SEED")
	return harness.Account{Program: harness.Program{Name: "Parrot"}, Payer: payer}, nil
}

// Run works until it is stopped.
func (p parrot) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	p.seen.add("parrot ran for " + req.TaskID + ", billed by " + p.settings.Billing)
	<-ctx.Done()
	return agent.Result{}, context.Cause(ctx)
}

// A gate.

func noBackupsRule() gatekeeper.Rule {
	return gatekeeper.Rule{
		Name: "backup files",
		Refuse: func(ctx context.Context, change gatekeeper.Change) ([]flow.Finding, error) {
			paths, err := change.Worktree.ChangedPaths(ctx, change.BaseTree, change.Tree)
			var findings []flow.Finding
			for _, path := range paths {
				if strings.HasSuffix(path, ".bak") {
					findings = append(findings, flow.Finding{Path: path, Text: "is a backup; delete it"})
				}
			}
			return findings, err
		},
	}
}

// A kind of task, which does "Touch FILE" without an agent.

const touchPrefix = "Touch "

func touchKind() executor.Kind {
	describe := func(_ context.Context, stage *repowork.Stage) (repowork.Work, error) {
		return repowork.Work{
			Flow:     func() flow.Flow { return touchFlow{dir: stage.Worktree.Dir} },
			Verdicts: func(string) []string { return nil }, // there is no Reviewer
			Publish:  publisher.NewWork(stage),
		}, nil
	}
	return executor.Kind{
		Kind:   engine.Kind{Name: "touch", Handles: func(t *store.Task) bool { return strings.HasPrefix(t.Title, touchPrefix) }},
		NewRun: func() executor.Run { return repowork.NewRun(describe) },
	}
}

type touchFlow struct{ dir string }

func (touchFlow) First() string { return "touch" }

// Step publishes in a stage of its own, since a gate counts only once its stage is committed.
func (f touchFlow) Step(ctx context.Context, run flow.Run) (flow.Outcome, error) {
	if run.Stage == f.First() {
		return f.touch(ctx, run)
	}
	tree, err := run.Snapshot(ctx)
	if err != nil {
		return flow.Outcome{}, err
	}
	return flow.Outcome{Kind: flow.Done}, run.Publish(ctx, flow.Publication{Tree: tree, Summary: "Adds a file."})
}

func (f touchFlow) touch(ctx context.Context, run flow.Run) (flow.Outcome, error) {
	worktree, err := os.OpenRoot(f.dir)
	if err != nil {
		return flow.Outcome{}, err
	}
	defer worktree.Close()
	if err := worktree.WriteFile(strings.TrimPrefix(run.Text.Title, touchPrefix), nil, 0o644); err != nil {
		return flow.Outcome{}, err
	}
	tree, err := run.Snapshot(ctx)
	if err != nil {
		return flow.Outcome{}, err
	}
	_, err = run.PassCommandGates(ctx, tree)
	return flow.Outcome{Kind: flow.Next, Stage: "publish"}, err
}
