package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/lessons"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/control/workflows"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxHintLength = 60

// lister returns what may follow a word's start. A failure leaves nothing to offer.
type lister func(ctx context.Context, service *control.Service, start string) []cobra.Completion

// addCompletions lets the shell offer, as a command's first argument, what that command can act on.
func (s rootCommands) addCompletions(root *cobra.Command) {
	unfinished := slices.DeleteFunc(control.Statuses(), task.Status.Ended)
	givenUp := slices.DeleteFunc(control.Statuses(), func(status task.Status) bool { return !status.GivenUp() })
	for _, offer := range []struct {
		commands string
		list     lister
	}{
		{"show, logs, diff, why, workflow status, squad report", tasksIn("")},
		{"approve, reject", tasksIn(task.AwaitingApproval)},
		{"cancel, steer, workflow stop", tasksIn(unfinished...)},
		{"retry", tasksIn(givenUp...)},
		{"followup", tasksIn(task.Succeeded)},
		{"checkout", tasksIn(slices.Concat(unfinished, givenUp)...)},
		{"submit", tasksIn(append(givenUp, task.NeedsInput)...)},
		{"resume", tasksIn(task.NeedsInput)},
		{"workflow resume", tasksIn(append(givenUp, task.NeedsInput)...)},
		{"workflow run, workflow uninstall", workflowIDs},
		{"squad update, squad uninstall", squadNames},
		{"schedule pause, schedule resume, schedule remove, schedule run", scheduleNames},
		{"lessons accept, lessons edit, lessons remove", lessonIDs},
	} {
		for path := range strings.SplitSeq(offer.commands, ", ") {
			command, _, _ := root.Find(strings.Fields(path)) // a test sees that each is there
			command.ValidArgsFunction = func(
				cmd *cobra.Command, args []string, start string,
			) ([]cobra.Completion, cobra.ShellCompDirective) {
				if len(args) > 0 {
					return nil, cobra.ShellCompDirectiveNoFileComp
				}
				return s.completeFrom(offer.list)(cmd, args, start)
			}
		}
	}
	s.completeFlags(root)
}

func (s rootCommands) completeFlags(command *cobra.Command) {
	// A command without the flag refuses, which is as it should be.
	_ = command.RegisterFlagCompletionFunc("workflow", s.completeFrom(workflowIDs))
	_ = command.RegisterFlagCompletionFunc("squad", s.completeFrom(squadNames))
	var statuses []cobra.Completion
	for _, status := range control.Statuses() {
		statuses = append(statuses, string(status))
	}
	_ = command.RegisterFlagCompletionFunc("status", cobra.FixedCompletions(statuses, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("adapter",
		cobra.FixedCompletions(s.Catalog.AdapterNames(), cobra.ShellCompDirectiveNoFileComp))
	for _, sub := range command.Commands() {
		s.completeFlags(sub)
	}
}

// completeFrom prints nothing, and makes no database where there is none.
func (s rootCommands) completeFrom(list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, start string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
		location, cfg, err := s.LoadConfig()
		_, absent := os.Stat(filepath.Join(location.Home, store.FileName))
		if err == nil && (absent == nil || cfg.Database.URL != "") {
			_ = terminal.WithApp(cmd.Context(), location, cfg, func(app *daemon.App) error {
				offers = list(cmd.Context(), app.Control, start)
				return nil
			})
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func withHint(word, hint string) cobra.Completion {
	return cobra.CompletionWithDesc(word, markdown.Line(hint, maxHintLength))
}

// tasksIn lists the newest tasks in each status. The empty one stands for any.
func tasksIn(statuses ...task.Status) lister {
	return func(ctx context.Context, service *control.Service, start string) (offers []cobra.Completion) {
		for _, status := range statuses {
			page, _ := overview.For(service).History(ctx, overview.Search{Text: start, Status: status})
			for _, t := range page.Tasks {
				if strings.HasPrefix(strings.ToUpper(t.ID), strings.ToUpper(start)) {
					offers = append(offers, withHint(t.ID, t.Title))
				}
			}
		}
		return offers
	}
}

func workflowIDs(ctx context.Context, service *control.Service, _ string) (offers []cobra.Completion) {
	workflows, _ := workflows.For(service).Workflows(ctx)
	for _, workflow := range workflows {
		offers = append(offers, withHint(workflow.ID, workflow.Name))
	}
	return offers
}

func squadNames(ctx context.Context, service *control.Service, _ string) (offers []cobra.Completion) {
	squads, _ := squads.For(service).Squads(ctx)
	for _, squad := range squads {
		offers = append(offers, withHint(squad.Name, squad.Description))
	}
	return offers
}

func scheduleNames(ctx context.Context, service *control.Service, _ string) (offers []cobra.Completion) {
	schedules, _ := schedules.For(service).Schedules(ctx)
	for _, schedule := range schedules {
		offers = append(offers, schedule.Name)
	}
	return offers
}

// lessonIDs offers no revision, since a hint shows too little of a text to accept it by.
func lessonIDs(ctx context.Context, service *control.Service, _ string) (offers []cobra.Completion) {
	all, _ := lessons.For(service).Lessons(ctx, "")
	for _, lesson := range all {
		offers = append(offers, withHint(lesson.ID, lesson.Text))
	}
	return offers
}
