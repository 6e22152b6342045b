package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxListedTitle = 60

func (s *session) tasksCommand() *cobra.Command {
	return s.reports(&cobra.Command{
		Use: "tasks", Short: "List the tasks", Args: cobra.NoArgs,
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, _ []string) error {
			tasks, err := service.Tasks(ctx)
			if err != nil {
				return err
			}
			return s.printTasks(tasks)
		}),
	})
}

func (s *session) printTasks(tasks []task.Task) error {
	if s.jsonFlag {
		return printJSON(s.out, tasks)
	}
	if len(tasks) == 0 {
		s.out.printf("There are no tasks. Make one with `openswarm run` or `openswarm task add`.\n")
		return nil
	}
	var rows strings.Builder
	rows.WriteString("ID\tSTATUS\tPROJECT\tDETAIL\tTITLE\n")
	for _, t := range tasks {
		detail := cmp.Or(string(t.Code), t.Stage, t.PullRequestURL, t.Branch)
		fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\t%s\n", t.ID, t.Status, t.Project, detail, markdown.Line(t.Title, maxListedTitle))
	}
	return s.printTable(rows.String())
}

// printTable aligns rows whose cells are parted by tabs.
func (s *session) printTable(rows string) error {
	table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, rows)
	return cmp.Or(err, table.Flush())
}

func (s *session) showCommand() *cobra.Command {
	return s.reports(&cobra.Command{
		Use: "show ID", Short: "Show a task with its history", Args: cobra.ExactArgs(1),
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, args []string) error {
			detail, err := service.Show(ctx, args[0])
			switch {
			case err != nil:
				return err
			case s.jsonFlag:
				return printJSON(s.out, detail)
			}
			s.printDetail(detail)
			return nil
		}),
	})
}

// field prints a labelled value, unless it is empty.
func (s *session) field(label, value string) {
	if value != "" {
		s.out.printf("%-14s%s", label+":", strings.TrimLeft(indent(value, strings.Repeat(" ", 14)), " "))
	}
}

// printStanding prints how a task stands, without its text and history.
func (s *session) printStanding(d control.Detail) {
	s.out.paint(bold, d.ID+" "+d.Title+"\n")
	s.field("Status", string(d.Status))
	s.field("Reason", control.DescribeReason(d.Reason))
	s.field("Stage", d.Stage)
	if d.Source == task.FromOperation {
		s.field("Squad", d.Project)
	} else {
		s.field("Project", d.Project+" ("+d.Path+")")
	}
	s.field("Issue", d.URL)
	if d.Run != nil {
		s.field("Workflow", d.Workflow)
		s.field("Run", d.Run.ID)
		s.field("Steps", d.Run.String())
	}
	s.field("Part of", d.Parent)
	for _, subtask := range d.Subtasks {
		s.field("Subtask", fmt.Sprintf("%s (%s) %s", subtask.ID, subtask.Status, subtask.Title))
	}
	s.field("Branch", d.Branch)
	s.field("Pull request", d.PullRequestURL)
	for _, check := range d.Checks {
		s.field(strings.ToUpper(check.Gate[:1])+check.Gate[1:], check.Detail)
	}
	if d.Usage.Tokens() > 0 || d.Usage.CostUSD > 0 || !d.Usage.CostKnown {
		s.field("Cost", d.Usage.String())
	}
	s.field("Worktree", d.Worktree)
}

func (s *session) printDetail(d control.Detail) {
	s.printStanding(d)
	s.field("Description", d.Body)
	for _, comment := range d.Comments {
		s.field("Comment", comment.Author+": "+comment.Body)
	}

	s.out.printf("\n")
	for _, event := range d.Events {
		label := words(event.Kind)
		if event.Kind == task.EventStageStarted {
			continue
		} else if event.Kind == task.EventStageFinished {
			label = event.Stage
		}
		s.out.paint(dim, event.Time.Format(time.DateTime))
		s.out.printf(" %s", strings.TrimPrefix(indent(strings.TrimSuffix(label+": "+event.Text, ": "), "    "), "   "))
	}
}

func (s *session) whyCommand() *cobra.Command {
	return s.reports(&cobra.Command{
		Use: "why ID", Short: "Explain a task, or an issue that was passed over", Args: cobra.ExactArgs(1),
		RunE: s.onTasks(func(ctx context.Context, service *control.Service, args []string) error {
			why, err := service.Why(ctx, args[0])
			switch {
			case err != nil:
				return err
			case s.jsonFlag:
				return printJSON(s.out, why)
			}
			s.printExplanation(why)
			return nil
		}),
	})
}

func (s *session) printExplanation(why control.Explanation) {
	s.out.paint(bold, why.ID+" "+why.Title+"\n")
	s.field("Status", string(why.Status))
	if why.Status != "" && why.Code != "" {
		s.field("Reason", fmt.Sprintf("%s (%s)", control.DescribeReason(why.Reason), why.Code))
	}
	if decision := why.Decision; decision != nil {
		verdict := "passed over"
		if decision.Taken {
			verdict = fmt.Sprintf("taken, in place %d", decision.Rank)
		}
		s.field("Heartbeat", fmt.Sprintf("%s, since %s\n%s (%s)", verdict, control.Clock(decision.Since), control.DescribeReason(decision.Reason), decision.Code))
	}
}
