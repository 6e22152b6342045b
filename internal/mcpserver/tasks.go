package mcpserver

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/pkg/task"
)

// reportPage is how many characters of a report a call returns, which clients take without cutting them.
const reportPage = 40_000

type projectParam struct {
	Project string `json:"project,omitempty" jsonschema:"an allowed project's name or absolute path; unless given, the current repository or the only project"`
	clientPlace
}

func (p projectParam) path(service *control.Service) (string, error) {
	if filepath.IsAbs(p.Project) {
		return config.RepositoryAround(p.Project)
	}
	if current, err := config.RepositoryAround(p.clientDir); err == nil && p.Project == "" {
		return current, nil
	}
	return service.ProjectPath(p.Project)
}

func (p projectParam) add(ctx context.Context, service *control.Service, work control.Work) (_ string, err error) {
	work.Path, err = p.path(service)
	if err != nil {
		return "", err
	}
	work.OverMCP = true
	return asJSON(service.Add(ctx, work))
}

type addParams struct {
	Title string `json:"title"`
	Body  string `json:"body,omitempty" jsonschema:"all that the work needs, since it sees nothing of this conversation"`
	projectParam
}

type workflowParams struct {
	Workflow string `json:"workflow" jsonschema:"the id of an installed one, such as feature-dev"`
	Task     string `json:"task"     jsonschema:"what is to be done; its first line is the title"`
	projectParam
}

type tasksParams struct {
	Status string `json:"status,omitempty" jsonschema:"such as awaiting_approval, running, needs_input, succeeded or failed"`
	Search string `json:"search,omitempty" jsonschema:"words that must all be in the id, project or title"`
	Limit  int    `json:"limit,omitempty"  jsonschema:"50 unless given, and at most 500"`
	Before string `json:"before,omitempty" jsonschema:"the last id of the previous page"`
}

type steerParams struct {
	idParams
	Text string `json:"text"`
}

type reportParams struct {
	idParams
	Offset int `json:"offset,omitempty" jsonschema:"where to go on in a long report"`
}

// addTaskTools adds none that approves, resumes or retries a task, or changes a limit.
func (t *toolbox) addTaskTools() {
	const approval = " It starts once the user has run `openswarm approve ID`, which only they can."
	add(t, tool{
		name: "openswarm_task_add", verb: "add", usesConfig: true,
		description: "Have a repository changed, reviewed and tested, on a branch of its own." + approval,
	},
		func(ctx context.Context, service *control.Service, p addParams) (string, error) {
			return p.add(ctx, service, control.Work{Text: task.Text{Title: p.Title, Body: p.Body}})
		})
	add(t, tool{
		name: "openswarm_workflow_run", verb: "add", usesConfig: true,
		description: "Have a task done by a workflow." + approval,
	},
		func(ctx context.Context, service *control.Service, p workflowParams) (string, error) {
			return p.add(ctx, service, control.Work{Text: control.ParseText(p.Task), Workflow: p.Workflow})
		})
	add(t, tool{
		name: "openswarm_tasks", verb: "list", readOnly: true,
		description: "List tasks of every kind, the newest first.",
	},
		func(ctx context.Context, service *control.Service, p tasksParams) (string, error) {
			page, err := overview.For(service).History(ctx, overview.Search{
				Text: p.Search, Status: task.Status(p.Status), Before: p.Before, Limit: p.Limit,
			})
			return asJSON(page.Tasks, err)
		})
	add(t, tool{
		name: "openswarm_show", verb: "show", readOnly: true,
		description: "Show a task or an operation, with its cost and history.",
	},
		func(ctx context.Context, service *control.Service, p idParams) (string, error) {
			return asJSON(service.Show(ctx, p.ID))
		})
	add(t, tool{
		name: "openswarm_steer", verb: "steer",
		description: "Tell the agent of an unfinished task or operation something more. It gets that at its next turn.",
	},
		func(ctx context.Context, service *control.Service, p steerParams) (string, error) {
			return asJSON(service.Steer(ctx, p.ID, p.Text, client))
		})
	add(t, tool{
		name: "openswarm_report", verb: "report", readOnly: true,
		description: "Read the HTML report of an operation, or how a task ended.",
	}, readReport)
	add(t, tool{
		name: "openswarm_limits", verb: "limits", readOnly: true,
		description: "Show the limits and budgets, their use, and what holds work back.",
	},
		func(ctx context.Context, service *control.Service, _ none) (string, error) {
			return asJSON(service.Limits(ctx))
		})
}

func readReport(ctx context.Context, service *control.Service, p reportParams) (string, error) {
	detail, err := service.Show(ctx, p.ID)
	if err != nil {
		return "", err
	}
	var report string
	if detail.Source == task.FromOperation {
		report, err = squads.For(service).Report(ctx, detail.ID)
	} else {
		report, err = ending(detail)
	}
	characters := []rune(report)
	if err == nil && (p.Offset < 0 || p.Offset >= len(characters)) {
		err = fmt.Errorf("the report has %d characters; give an offset below that", len(characters))
	}
	if err != nil {
		return "", err
	}
	if end := p.Offset + reportPage; end < len(characters) {
		return fmt.Sprintf("%s\n\n[The report has %d characters. Call again with offset %d for more.]",
			string(characters[p.Offset:end]), len(characters), end), nil
	}
	return string(characters[p.Offset:]), nil
}

func ending(detail control.Detail) (string, error) {
	for _, event := range slices.Backward(detail.Events) {
		if detail.Status.Ended() && control.Settles(event) {
			return strings.TrimSpace(fmt.Sprintf("%s %s.\n%s\n\n%s %s", detail.ID, detail.Status, event.Advised(),
				detail.Branch, detail.PullRequestURL)), nil
		}
	}
	return "", fmt.Errorf("%s has no report yet: it %s. %s", detail.ID, detail.Status.Predicate(), detail.Advised())
}
