package taskcmd

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/task"
)

// TasksCommand returns `openswarm tasks`.
func (s Commands) TasksCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "tasks [WORDS]", Short: "List the tasks, or those with all the words in their id, project or title",
	}
	status := command.Flags().String("status", "", "list only the tasks with this `status`, such as needs_input")
	project := command.Flags().String("project", "", "list only the tasks of the project with this `name`")
	command.RunE = s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
		search := overview.Search{
			Text: strings.ReplaceAll(strings.Join(args, " "), terminal.TextMark, ""), Status: control.ParseStatus(*status),
			Project: *project,
		}
		tasks, err := overview.For(service).AllMatches(ctx, search)
		switch {
		case err != nil:
			return err
		case len(tasks) == 0 && search != overview.Search{} && !s.JSONFlag:
			s.Out.Printf("No task matches. `openswarm tasks` lists them all.\n")
			return nil
		}
		return s.printTasks(tasks)
	})
	return s.WithJSONFlag(command)
}

func (s Commands) printTasks(tasks []task.Task) error {
	if s.JSONFlag {
		return terminal.PrintJSON(s.Out, tasks)
	}
	if len(tasks) == 0 {
		s.Out.Printf("There are no tasks. Make one with `openswarm run` or `openswarm task add`.\n")
		return nil
	}
	var rows strings.Builder
	rows.WriteString("ID\tSTATUS\tPROJECT\tDETAIL\tTITLE\n")
	for _, t := range tasks {
		detail := cmp.Or(string(t.Code), t.Stage, t.PullRequestURL, t.Branch)
		fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\t%s\n", t.ID, t.Status, t.Project, detail,
			markdown.Line(t.Title, terminal.MaxListedTitle))
	}
	return s.PrintTable(rows.String())
}

// ShowCommand returns `openswarm show`.
func (s Commands) ShowCommand() *cobra.Command {
	return s.WithJSONFlag(&cobra.Command{
		Use: "show ID", Short: "Show a task with its history", Args: cobra.ExactArgs(1),
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			detail, err := service.Show(ctx, args[0])
			switch {
			case err != nil:
				return err
			case s.JSONFlag:
				return terminal.PrintJSON(s.Out, detail)
			}
			s.printDetail(detail)
			return nil
		}),
	})
}

// printStanding prints how a task stands, without its text and history.
func (s Commands) printStanding(d control.Detail) {
	s.Out.Paint(terminal.Bold, d.ID+" "+d.Title+"\n")
	s.PrintField("Status", string(d.Status))
	s.PrintField("Reason", control.DescribeReason(d.Reason))
	if d.Status == task.NeedsInput && d.Question > 0 {
		s.PrintField("Question", strconv.Itoa(d.Question))
	}
	s.PrintField("Stage", d.Stage)
	if d.Source == task.FromOperation {
		s.PrintField("Squad", d.Project)
	} else {
		s.PrintField("Project", d.Project+" ("+d.Path+")")
	}
	s.PrintField("Issue", d.URL)
	if d.Run != nil {
		s.PrintField("Workflow", d.Workflow)
		s.PrintField("Run", d.Run.ID)
		s.PrintField("Steps", d.Run.String())
	}
	s.PrintField("Part of", d.Parent)
	s.PrintField("Base", d.Base)
	s.PrintField("After", strings.Join(d.After, ", "))
	s.PrintField("Follows", d.Follows)
	for _, subtask := range d.Subtasks {
		s.PrintField("Subtask", fmt.Sprintf("%s (%s) %s", subtask.ID, subtask.Status, subtask.Title))
	}
	s.PrintField("Branch", d.Branch)
	s.PrintField("Pull request", d.PullRequestURL)
	for _, check := range d.Checks {
		s.PrintField(strings.ToUpper(check.Gate[:1])+check.Gate[1:], check.Detail)
	}
	if d.Usage.Tokens() > 0 || d.Usage.CostUSD > 0 || !d.Usage.CostKnown {
		s.PrintField("Cost", d.Usage.String())
	}
	s.PrintField("Refused hosts", strings.Join(d.RefusedHosts, ", "))
	s.PrintField("Your branch", d.TakenOverAs)
	s.PrintField("Worktree", d.Worktree)
	s.PrintField("Kept work", d.KeptWork)
}

func (s Commands) printDetail(d control.Detail) {
	s.printStanding(d)
	s.PrintField("Description", d.Body)
	for _, part := range d.Background.Parts() {
		s.PrintField("Background", part)
	}
	for _, comment := range d.Asked().AllComments() {
		s.PrintField("Comment", comment.Author+": "+comment.Body)
	}
	for _, file := range d.Asked().AllFiles() {
		s.PrintField("Attachment", file.String())
	}
	if d.Held != "" {
		s.PrintField("Held", task.WithAdvice(d.Held, engine.HeldActions(d.ID)))
	}

	s.Out.Printf("\n")
	for _, event := range d.Events {
		label := terminal.EventWords(event.Kind)
		if event.Kind == task.EventStageStarted {
			continue
		} else if event.Kind == task.EventStageFinished {
			label = event.Stage
		}
		s.Out.Paint(terminal.Dim, event.Time.Format(time.DateTime))
		s.Out.Printf(" %s",
			strings.TrimPrefix(terminal.Indent(strings.TrimSuffix(label+": "+event.Text, ": "), "    "), "   "))
	}
}

// WhyCommand returns `openswarm why`.
func (s Commands) WhyCommand() *cobra.Command {
	return s.WithJSONFlag(&cobra.Command{
		Use: "why ID", Short: "Explain a task, or an issue that was passed over", Args: cobra.ExactArgs(1),
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, args []string) error {
			why, err := service.Why(ctx, args[0])
			switch {
			case err != nil:
				return err
			case s.JSONFlag:
				return terminal.PrintJSON(s.Out, why)
			}
			s.printExplanation(why)
			return nil
		}),
	})
}

func (s Commands) printExplanation(why control.Explanation) {
	s.Out.Paint(terminal.Bold, why.ID+" "+why.Title+"\n")
	s.PrintField("Status", string(why.Status))
	if why.Status != "" && why.Code != "" {
		s.PrintField("Reason", describeWithCode(why.Reason))
	}
	s.PrintField("Progress", why.Progress())
	if decision := why.Decision; decision != nil {
		verdict := "passed over"
		if decision.Taken {
			verdict = fmt.Sprintf("taken, in place %d", decision.Rank)
		}
		s.PrintField("Heartbeat",
			fmt.Sprintf("%s, since %s\n%s", verdict, control.Clock(decision.Since), describeWithCode(decision.Reason)))
	}
}

func describeWithCode(reason task.Reason) string {
	return task.WithAdvice(fmt.Sprintf("%s (%s)", control.DescribeHold(reason), reason.Code), reason.Actions)
}
