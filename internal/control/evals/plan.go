package evals

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/eval/history"
	"github.com/openswarm/openswarm/internal/kind/replay"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/evalstore"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

// maxReplays bounds the tasks of one eval.
const maxReplays = 10_000

// CasesFile returns where the cases of a checkout are kept by default. No agent can read the data directory.
func CasesFile(home, checkout string) string {
	return filepath.Join(home, "evals", filepath.Base(checkout)+"-"+mirror.NameKey(checkout)[:6]+".yaml")
}

// Request asks for an eval.
type Request struct {
	// Checkout is the resolved root of a repository that has the cases' commits.
	Checkout, CasesFile string
	Arms                []config.Arm
	Repeats             int
	// BudgetUSD is zero for no budget beyond the config's.
	BudgetUSD float64
	// KeepValid tries cases from SWE-bench on this machine, which has not the environment that they were made for.
	KeepValid func(context.Context, []eval.Case) ([]eval.Case, error)
	Warn      func(string)
}

// Plan is an eval that is ready to start, or to go on.
type Plan struct {
	eval evalstore.Eval
	// keys is empty for an eval that goes on.
	keys []evalstore.Key

	// Resumes is the id of the unfinished eval that asked for the same, if any.
	Resumes string
	Cases   int
	// Replays counts those that are still to be judged, and MostUSD is the most that the budgets let them cost.
	Replays int
	MostUSD float64
	// Unmetered has the adapters that report no usage, and that no budget can hold.
	Unmetered []string
}

// Plan checks a request, and reads its cases. It changes nothing.
func (s Service) Plan(ctx context.Context, request Request) (Plan, error) {
	project, err := s.projectOf(ctx, request.Checkout)
	if err != nil {
		return Plan{}, err
	}
	var plan Plan
	if plan.Unmetered, err = s.checkArms(project, request.Arms); err != nil {
		return Plan{}, err
	}
	cases, err := readCases(request.CasesFile)
	if err != nil {
		return Plan{}, err
	}
	if len(cases)*len(request.Arms)*request.Repeats > maxReplays {
		return Plan{}, control.Invalid("an eval may have up to %d replays; use fewer cases, arms or repeats", maxReplays)
	}
	plan.eval = evalstore.Eval{Project: project.Name, Path: project.Path, Details: evalstore.Details{
		Arms: request.Arms, Repeats: request.Repeats, Digest: digestOf(project.Path, request, cases),
	}}
	spentUSD, err := s.resume(ctx, &plan)
	if err == nil && plan.Resumes == "" {
		err = s.begin(ctx, &plan, request, cases)
	}
	plan.eval.BudgetUSD = cmp.Or(request.BudgetUSD, plan.eval.BudgetUSD)
	plan.MostUSD = float64(plan.Replays) * float64(project.Budget.PerTaskUSD)
	if budget := plan.eval.BudgetUSD; budget > 0 {
		plan.MostUSD = min(plan.MostUSD, budget-spentUSD)
	}
	if err == nil && plan.MostUSD <= 0 {
		err = control.Refuse("%s has spent $%.2f, which is all of its budget; raise it with --budget", plan.Resumes, spentUSD)
	}
	return plan, err
}

// Start queues the replays of a plan, and returns the id of its eval.
func (s Service) Start(ctx context.Context, plan Plan) (string, error) {
	return replay.Start(ctx, s.core.Engine(), plan.eval, plan.keys)
}

// projectOf returns the project of a checkout. That may be one which the config has by the address of its origin.
func (s Service) projectOf(ctx context.Context, path string) (config.Project, error) {
	cfg := s.core.Config()
	checkout, err := s.core.Workspaces().Inspect(ctx, path)
	for _, project := range cfg.AllowedProjects() {
		if !cfg.Allows(path) && slices.Contains(checkout.Origin, project.URL) {
			return project, err
		}
	}
	return cfg.ProjectAt(path), err
}

func (s Service) checkArms(project config.Project, arms []config.Arm) (unmetered []string, err error) {
	cfg := s.core.Config()
	for i, arm := range arms {
		if slices.ContainsFunc(arms[:i], func(other config.Arm) bool { return other.Name == arm.Name }) {
			return nil, control.Invalid("two arms are called %s; give each its own name", arm.Name)
		}
		roles := cfg.ResolveRoles(project, config.Choice{Roles: arm.Roles})
		adapters := roles.Adapters()
		if arm.Bare {
			adapters = []string{roles.Worker.Adapter}
		}
		for _, adapter := range adapters {
			if err := cfg.CheckAdapter(adapter); err != nil {
				return nil, fmt.Errorf("the arm %s: %w", arm.Name, err)
			}
			if !cfg.CountsUsage(adapter) && !slices.Contains(unmetered, adapter) {
				unmetered = append(unmetered, adapter)
			}
		}
	}
	return unmetered, nil
}

func readCases(path string) ([]eval.Case, error) {
	cases, err := eval.ReadCases(path)
	cases = slices.DeleteFunc(cases, func(c eval.Case) bool { return c.Skip })
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(cases) == 0:
		return nil, control.Invalid("there are no cases in %s; `openswarm eval mine` finds some", path)
	case err != nil:
		return nil, control.Invalid("%v", err)
	}
	return cases, nil
}

func digestOf(path string, request Request, cases []eval.Case) string {
	hash := sha256.New()
	arms, _ := json.Marshal(request.Arms) // it has nothing that JSON cannot hold
	fmt.Fprintf(hash, "%q %s %d %#v", path, arms, request.Repeats, cases)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// resume makes the plan go on with the latest eval that has the same digest, if that eval was cut short.
func (s Service) resume(ctx context.Context, plan *Plan) (spentUSD float64, err error) {
	db := s.core.Store().Queries
	latest, err := evalstore.Latest(ctx, db, maxListed)
	same := slices.IndexFunc(latest, func(e evalstore.Eval) bool { return e.Digest == plan.eval.Digest })
	if err != nil || same < 0 {
		return 0, err
	}
	replays, err := s.Replays(ctx, latest[same].ID)
	if err != nil || !slices.ContainsFunc(replays, eval.Replay.WasCutShort) {
		return 0, err
	}
	plan.eval, plan.Resumes = latest[same], latest[same].ID
	plan.Cases = len(replays) / (len(plan.eval.Arms) * plan.eval.Repeats)
	plan.Replays = len(slices.DeleteFunc(replays, eval.Replay.IsJudged))
	calls, err := evalstore.Calls(ctx, db, plan.Resumes)
	return store.TotalUsage(calls).CostUSD, err
}

// begin gives the plan of a new eval its cases.
func (s Service) begin(ctx context.Context, plan *Plan, request Request, cases []eval.Case) (err error) {
	past := history.Repository{Git: s.core.Workspaces().Git, Path: request.Checkout}
	if cases[0].TestPatch != "" {
		if cases, err = keepOwn(ctx, past, request, cases); err != nil {
			return err
		}
	}
	for _, c := range cases {
		key, err := s.keyOf(ctx, past, c, plan.eval.Path)
		if _, isUnusable := errors.AsType[*history.UnusableError](err); isUnusable || errors.Is(err, history.ErrNoCommit) {
			return control.Invalid("the case %s: %v; correct it, or give it `skip: true`", c.ID, err)
		} else if err != nil {
			return err
		}
		plan.keys = append(plan.keys, key)
	}
	plan.Cases, plan.Replays = len(cases), len(cases)*len(request.Arms)*request.Repeats
	plan.eval.Caveats = caveats(s.core.Config(), cases)
	return nil
}

// keepOwn returns the cases from SWE-bench that are of this repository, and that hold on this machine.
func keepOwn(ctx context.Context, past history.Repository, request Request, cases []eval.Case) (own []eval.Case, err error) {
	for _, c := range cases {
		switch _, err := past.BaseOf(ctx, c); {
		case err == nil:
			own = append(own, c)
		case !errors.Is(err, history.ErrNoCommit):
			return nil, err
		}
	}
	if others := len(cases) - len(own); others > 0 {
		request.Warn(fmt.Sprintf("%d of %d cases are left out, since %s lacks their base", others, len(cases), past.Path))
	}
	own, err = request.KeepValid(ctx, own)
	if err == nil && len(own) == 0 {
		err = control.Refuse("no case holds in %s; name the repository's checkout with --path, and check its recipe", past.Path)
	}
	return own, err
}

func (s Service) keyOf(ctx context.Context, past history.Repository, c eval.Case, project string) (evalstore.Key, error) {
	base, err := past.BaseOf(ctx, c)
	if err != nil {
		return evalstore.Key{}, err
	}
	solution, err := past.SolutionOf(ctx, c)
	c.Base = base.Commit
	stored := evalstore.Case{Case: c, BaseTime: base.Time}
	if project == past.Path && (!base.IsPushed || !s.core.Config().Allows(project)) {
		stored.Site = s.core.Store().Site()
	}
	return evalstore.Key{Case: stored, Hidden: solution.Tests}, err
}

func caveats(cfg *config.Config, cases []eval.Case) (caveats []string) {
	byMessage := slices.DeleteFunc(slices.Clone(cases), func(c eval.Case) bool { return c.TextFrom != eval.FromMessage })
	if len(byMessage) > 0 {
		caveats = append(caveats, fmt.Sprintf(
			"In %d of %d cases the text is a commit's message, which may give the fix away.", len(byMessage), len(cases)))
	}
	switch {
	case cfg.Sandbox.Mode == config.SandboxOff:
		caveats = append(caveats, "The sandbox was off, so agents could read the true fixes in the checkout.")
	case !cfg.Sandbox.ClosesNetwork():
		caveats = append(caveats, "The network was open, so agents could fetch the true fixes.")
	}
	return caveats
}
