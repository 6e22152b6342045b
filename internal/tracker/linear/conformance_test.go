package linear_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/tracker/linear"
	"github.com/openswarm/openswarm/internal/tracker/trackertest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	trackertest.Run(t, func(t *testing.T) trackertest.World {
		t.Helper()
		server := fakelinear.New(t)
		open := func(key string) *linear.Tracker {
			return linear.New(
				linear.Config{APIKey: config.Secret(key), APIURL: server.URL, Teams: config.OneOrMany{"ENG"}},
			)
		}
		return trackertest.World{Tracker: open(server.APIKey), Refused: open("wrong"), Actions: actions{server}}
	})
}

type actions struct{ *fakelinear.Server }

func (a actions) AddIssue(title, body string) string {
	return a.Server.AddIssue(fakelinear.Issue{Title: title, Description: body}).Identifier
}

func (a actions) Comment(identifier, body string) { a.Server.Comment(identifier, "member", body) }
func (a actions) Close(identifier string)         { a.Move(identifier, "Done") }

func (a actions) Block(blocker, blocked string) {
	a.Edit(blocked, func(issue *fakelinear.Issue) { issue.BlockedBy = append(issue.BlockedBy, blocker) })
}
