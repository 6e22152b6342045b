package taskcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/task"
)

// TasksCommand returns `openswarm tasks`.
func (s Commands) TasksCommand() *cobra.Command {
	return s.WithJSONFlag(&cobra.Command{
		Use: "tasks", Short: "List the tasks", Args: cobra.NoArgs,
		RunE: s.OnTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			tasks, err := service.Tasks(ctx)
			if err != nil {
				return err
			}
			return s.printTasks(tasks)
		}),
	})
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
		s.PrintField("Held", d.Held)
		s.PrintField("Next", fmt.Sprintf("`approve %s` passes that on to the agents, and `reject %[1]s` drops it.", d.ID))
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
		s.PrintField("Reason", fmt.Sprintf("%s (%s)", control.DescribeReason(why.Reason), why.Code))
	}
	if decision := why.Decision; decision != nil {
		verdict := "passed over"
		if decision.Taken {
			verdict = fmt.Sprintf("taken, in place %d", decision.Rank)
		}
		s.PrintField("Heartbeat",
			fmt.Sprintf("%s, since %s\n%s (%s)", verdict, control.Clock(decision.Since),
				control.DescribeReason(decision.Reason), decision.Code))
	}
}
