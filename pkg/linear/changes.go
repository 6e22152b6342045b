package linear

import (
	"context"
	"net/http"
	"time"

	"github.com/Khan/genqlient/graphql"
)

// cursorOverlap allows for writes that Linear has stamped but does not list yet.
const cursorOverlap = 3 * time.Second

// Changes is what has happened in the workspace since some time.
type Changes struct {
	Issues []ChangedIssue
	// Cursor is the time to ask from next. It is by Linear's clock, and a few seconds early.
	Cursor time.Time
	// Viewer comes with the same request.
	Viewer Viewer
}

// ChangedIssue names an issue that has changed.
type ChangedIssue struct {
	ID, TeamID string
}

// Changes returns the issues of all teams, archived ones too, that have changed after since, or one of whose
// comments or attachments has. For a zero time it returns no issues.
func (c *Client) Changes(ctx context.Context, since time.Time) (Changes, error) {
	api := &cursorEndpoint{endpoint: c.api}
	if since.IsZero() {
		reply, err := getViewer(ctx, api)
		return Changes{Cursor: api.cursor, Viewer: reply.Viewer.viewer()}, err
	}
	var changes Changes
	nodes, err := allPages(func(after string) ([]changeNode, pageInfo, error) {
		reply, err := listChanges(ctx, api, since.UTC(), after)
		changes.Viewer = reply.Viewer.viewer()
		return reply.Issues.Nodes, reply.Issues.PageInfo, err
	})
	if err != nil {
		return Changes{}, err
	}
	changes.Cursor = api.cursor
	for _, node := range nodes {
		changes.Issues = append(changes.Issues, ChangedIssue{ID: node.Id, TeamID: node.Team.Id})
	}
	return changes, nil
}

// cursorEndpoint carries the requests of one list, and works out a time on Linear's clock that precedes them all.
type cursorEndpoint struct {
	endpoint *endpoint
	cursor   time.Time
}

func (e *cursorEndpoint) MakeRequest(ctx context.Context, request *graphql.Request, response *graphql.Response) error {
	start := time.Now()
	header, err := e.endpoint.send(ctx, request, response)
	if err != nil || !e.cursor.IsZero() {
		return err
	}
	repliedAt, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return &Error{Kind: Outage, Message: "the reply has no Date header"}
	}
	e.cursor = repliedAt.Add(-time.Since(start) - cursorOverlap).Truncate(time.Millisecond)
	return nil
}
