package demo

import (
	"context"
	"io"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/pkg/task"
)

// dashboardPause leaves time to look around while a task moves.
const dashboardPause = 5

// backlog is in the order that the agent knows. The last is left for the user to approve.
var backlog = []task.Text{
	bugReport,
	{Title: "Add a script for the mean"},
	{Title: "Say what happens without any numbers"},
	{Title: "Add a script for the range"},
	{Title: "Add a script for the sum"},
	{
		Title: "Add a script for the mode",
		Body:  "It should print the number that comes **most often**, and the least of them in a tie.",
	},
}

// Dashboard keeps several tasks moving until ctx ends, tells open the link to them, and leaves nothing behind.
func Dashboard(ctx context.Context, integrations []config.Integration, log io.Writer, open func(link string)) error {
	demo := scenario{integrations: integrations, pause: dashboardPause, log: log}
	return demo.withDaemon(ctx, func(ctx context.Context, app *daemon.App, repository string) error {
		for i, text := range backlog {
			t, err := app.Control.Add(ctx, control.Work{Text: text, Path: repository})
			if err == nil && i < len(backlog)-1 {
				_, err = app.Control.Approve(ctx, t.ID, "the demo, on your behalf")
			}
			if err != nil {
				return err
			}
		}
		link, err := app.DashboardLink()
		if err == nil {
			open(link)
			<-ctx.Done()
		}
		return err
	})
}
