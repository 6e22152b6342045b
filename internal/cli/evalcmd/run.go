package evalcmd

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/evals"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/task"
)

func (s Commands) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run", Short: "Replay the cases with each arm, and compare them; publishes nothing", Args: cobra.NoArgs,
		Long: "Replay the cases with each arm, and compare them. It publishes nothing, and needs no daemon.\n" +
			"Ctrl+C cancels what is left. After that, a crash or a spent budget, the same command goes on with it.",
	}
	typed, flags := addPlaceFlags(command, "the `file` of the cases, also in SWE-bench's form"), command.Flags()
	var request evals.Request
	arms := flags.StringArray("arm", nil, "a `file` of role settings, or bare or pipeline; repeat it (default: those two)")
	flags.IntVar(&request.Repeats, "repeat", 1, "how `often` each arm tries each case")
	flags.Float64Var(&request.BudgetUSD, "budget", 0, "the most `USD` that the whole eval may spend")
	yes := flags.BoolP("yes", "y", false, "do not ask before spending")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		isAmount := request.BudgetUSD > 0 && !math.IsInf(request.BudgetUSD, 1)
		switch {
		case request.Repeats < 1 || request.Repeats > maxRepeats:
			return control.Invalid("--repeat must be from 1 to %d", maxRepeats)
		case flags.Changed("budget") && !isAmount:
			return control.Invalid("--budget must be dollars above 0, such as 50")
		}
		return s.at(cmd.Context(), *typed, func(ctx context.Context, app *daemon.App, at place) (err error) {
			request.Checkout, request.CasesFile = at.checkout, at.cases
			if request.Arms, err = readArms(app.Control.Config(), *arms); err != nil {
				return err
			}
			return s.run(ctx, app, request, *yes)
		})
	}
	return command
}

const maxRepeats = 100

func readArms(cfg *config.Config, names []string) (arms []config.Arm, err error) {
	usual := config.UsualArms()
	if len(names) == 0 {
		return usual, nil
	}
	for _, name := range names {
		if i := slices.IndexFunc(usual, func(arm config.Arm) bool { return arm.Name == name }); i >= 0 {
			arms = append(arms, usual[i])
			continue
		}
		arm, err := cfg.ReadArm(name)
		if err != nil {
			return nil, err
		}
		arms = append(arms, arm)
	}
	return arms, nil
}

func (s Commands) run(ctx context.Context, app *daemon.App, request evals.Request, isAgreed bool) error {
	service := evals.For(app.Control)
	request.Warn = s.Warn
	request.KeepValid = func(ctx context.Context, cases []eval.Case) ([]eval.Case, error) {
		ctx, stop := terminal.UntilSignalled(ctx, true)
		defer stop()
		miner, err := s.miner(ctx, app, request.Checkout, false)
		if err != nil {
			return nil, err
		}
		return miner.KeepValid(ctx, cases)
	}
	plan, err := service.Plan(ctx, request)
	if err != nil {
		return err
	}
	if err := s.agreeOn(plan, len(request.Arms), isAgreed); err != nil {
		return err
	}
	waiting, stop := terminal.UntilSignalled(ctx, true)
	defer stop()
	id, err := service.Start(ctx, plan)
	if err != nil {
		return err
	}
	if err := app.AwaitEval(waiting, id, s.progress(), s.Err); err != nil {
		return err
	}
	report, err := service.Report(ctx, id)
	if err := s.printReport(report, err); err != nil {
		return err
	}
	if slices.ContainsFunc(report.Replays, eval.Replay.WasCutShort) {
		s.Err.Printf("\n%s was cut short. The same command goes on with it.\n", id)
		return terminal.ErrReported
	}
	if !slices.ContainsFunc(report.Replays, eval.Replay.IsJudged) {
		return terminal.ErrReported
	}
	return nil
}

// agreeOn states what a plan may cost, and asks if there is anyone to ask.
func (s Commands) agreeOn(plan evals.Plan, arms int, isAgreed bool) error {
	if plan.Resumes != "" {
		s.Err.Printf("Going on with %s.\n", plan.Resumes)
	}
	s.Err.Printf("Cases: %d. Arms: %d. Replays to do: %d. They cost at most $%.2f, and count against the daily budgets.\n",
		plan.Cases, arms, plan.Replays, plan.MostUSD)
	if len(plan.Unmetered) > 0 {
		s.Warn("no budget can hold the adapter " + strings.Join(plan.Unmetered, ", ") + ", which reports no usage")
	}
	if isAgreed || !terminal.InputIsTyped() {
		return nil
	}
	answer, err := s.Ask("Go ahead? [y/N] ")
	if err == nil && !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		err = control.Refuse("nothing was started")
	}
	return err
}

// routineHolds are the reasons for which a replay waits in the ordinary course of an eval.
var routineHolds = []task.ReasonCode{
	"", task.ReasonReady, task.ReasonConcurrency, task.ReasonBudgetReserved, task.ReasonInterrupted, task.ReasonSubtasks,
}

// progress returns what prints each replay as it ends, and once each other reason for which any waits.
func (s Commands) progress() func([]eval.Replay) {
	ended, told := map[string]bool{}, map[task.ReasonCode]bool{}
	return func(replays []eval.Replay) {
		for _, replay := range replays {
			switch {
			case replay.Outcome != eval.Pending && !ended[replay.Task]:
				if ended[replay.Task] = true; !replay.WasCutShort() {
					s.Err.Printf("[%d/%d] %s %s, %s: %s\n", len(ended), len(replays), replay.Task, replay.Case, replay.Arm, replay.Words())
				}
			case replay.Outcome == eval.Pending && !told[replay.Code] && !slices.Contains(routineHolds, replay.Code):
				told[replay.Code] = true
				s.Err.Paint(terminal.Yellow, "Waiting: "+markdown.Line(replay.Detail, control.MaxTitleLength)+"\n")
			}
		}
	}
}
