// Package doctor checks all that the daemon depends on, and says how to mend what is
// wrong. It calls no model, and changes nothing in a repository or a service.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/liveconfig"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/workspace"
)

const (
	// patience bounds each check except the database check, which reads the whole database.
	patience = 30 * time.Second
	atOnce   = 8
)

// Status is how a check came out.
type Status string

// The statuses. With a warning OpenSwarm works, though not as well as it could.
const (
	Passed  Status = "passed"
	Skipped Status = "skipped"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Finding is one thing that a check has seen.
type Finding struct {
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	// Fix is set for each warning and failure.
	Fix string `json:"fix"`
}

// Report is what `doctor --json` prints.
type Report struct {
	// Healthy says that nothing has failed.
	Healthy  bool      `json:"healthy"`
	Findings []Finding `json:"findings"`
}

// exam is what the checks share.
type exam struct {
	location   config.Location
	cfg        *config.Config
	secrets    *redact.Secrets
	runner     *proc.Runner
	workspaces *workspace.Manager
	hosts      codehost.Hosts
}

// check writes what it sees of one subject.
type check struct {
	subject string
	run     func(context.Context, *notes)
}

// Options configure an examination.
type Options struct {
	// Test has each project's recipe run on its base, one at a time. OnTest is called before each.
	Test   bool
	OnTest func(project string)
}

// Examine checks the installation at location. Without a config that loads, it checks only the machine.
func Examine(ctx context.Context, location config.Location, opts Options) (Report, error) {
	cfg, loadErr := location.Load()
	if loadErr != nil {
		cfg = location.WithoutFiles()
	}
	e := &exam{location: location, cfg: cfg, secrets: redact.New(cfg.Secrets()...)}
	e.runner = proc.NewRunner("doctor", e.secrets)
	e.workspaces = workspace.NewManager(location.Home, e.runner, cfg.Env.ForGit())
	var err error
	e.hosts, err = integration.OpenHosts(cfg, e.deps)
	if err != nil {
		return Report{}, err
	}

	checks := []check{
		{"config", func(_ context.Context, n *notes) { e.checkConfig(n, loadErr) }},
		{"daemon", e.checkDaemon},
		{"git", e.checkGit},
		{"sandbox", e.checkSandbox},
		{"disk", e.checkDisk},
	}
	if loadErr == nil {
		checks = append(checks, check{"database", e.checkDatabase})
		checks = slices.Concat(checks, e.agentChecks(), e.projectChecks(), e.serviceChecks())
	}
	findings := e.runAll(ctx, checks)
	if loadErr == nil && opts.Test {
		findings = append(findings, e.tryRecipes(ctx, opts.OnTest)...)
	}
	return Report{Healthy: !hasFailure(findings), Findings: findings}, context.Cause(ctx)
}

func hasFailure(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Failed })
}

func (e *exam) runAll(ctx context.Context, checks []check) []Finding {
	found := make([][]Finding, len(checks))
	slots := make(chan struct{}, atOnce)
	var running sync.WaitGroup
	for i, c := range checks {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			late := fmt.Errorf("there was no answer within %v; check the network", patience)
			ctx, cancel := context.WithTimeoutCause(ctx, patience, late)
			defer cancel()
			n := &notes{subject: c.subject, secrets: e.secrets}
			c.run(ctx, n)
			found[i] = n.findings
		})
	}
	running.Wait()
	return slices.Concat(found...)
}

func (e *exam) checkConfig(n *notes, loadErr error) {
	if invalid, ok := errors.AsType[*config.Error](loadErr); ok {
		for _, problem := range invalid.Problems {
			n.Fail(invalid.Path+" does not load", problem)
		}
		return
	}
	if e.cfg.Path == "" {
		n.Warn("there is none at "+e.location.File, "`openswarm init` writes one")
	} else {
		n.Pass(e.cfg.Path)
	}
	for _, warning := range e.cfg.Warnings {
		n.Warn("a setting may not do what you expect", warning)
	}
	env := e.location.EnvFile()
	if info, err := os.Stat(env); err == nil && info.Mode().Perm()&0o077 != 0 {
		n.Warn("others may read or write "+env, "run `chmod 600` on it")
	}
}

// checkDaemon says whether the other findings hold for the daemon that is running.
func (e *exam) checkDaemon(_ context.Context, n *notes) {
	if _, running := liveconfig.Read(e.location.Home); !running {
		n.Skip("it is not running")
		return
	}
	differences := liveconfig.Differences(e.location.Home, e.location.File)
	for _, difference := range differences {
		fix := "what is checked here is not what it runs on"
		for _, action := range difference.Actions {
			fix = action.Advice("openswarm ")
		}
		n.Warn(difference.Text, fix)
	}
	if len(differences) == 0 {
		n.Pass("it runs on this config")
	}
}

// notes collects a check's findings. It implements [integration.Findings].
type notes struct {
	subject  string
	secrets  *redact.Secrets
	findings []Finding
}

func (n *notes) add(status Status, detail, fix string) {
	n.findings = append(n.findings, Finding{
		Subject: n.subject, Status: status, Detail: n.secrets.Clean(detail), Fix: n.secrets.Clean(sentence(fix)),
	})
}

func (n *notes) Pass(detail string)      { n.add(Passed, detail, "") }
func (n *notes) Skip(detail string)      { n.add(Skipped, detail, "") }
func (n *notes) Warn(detail, fix string) { n.add(Warning, detail, fix) }
func (n *notes) Fail(detail, fix string) { n.add(Failed, detail, fix) }

// sentence leaves a first word as it is if it may be a key or a path.
func sentence(text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, ".:/") {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
