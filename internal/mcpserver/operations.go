package mcpserver

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/squad"
)

type briefParams struct {
	Brief   string `json:"brief"             jsonschema:"what is to be done"`
	Details string `json:"details,omitempty" jsonschema:"all else that the squad needs, since it sees nothing of this conversation"`
	Squad   string `json:"squad,omitempty"   jsonschema:"the squad to do it; leave it out to have one chosen"`
}

// dispatchParams are a user's. An operation's agent has only the briefParams, and hands its own project on.
type dispatchParams struct {
	briefParams
	Project string `json:"project,omitempty" jsonschema:"an allowed project's name or absolute path. The squad reads a copy of it, with its uncommitted changes, and then has no web. Unless given, a squad that needs one, such as code-review, gets the current one. Give none for code that is elsewhere, such as a pull request's address"`
	clientPlace
}

func (t *toolbox) request(p dispatchParams) squad.Request {
	return squad.Request{
		Brief: p.Brief, Details: p.Details, Squad: p.Squad, Project: p.Project, ClientDir: p.clientDir,
		Runtime: t.Runtime, Notify: t.Notify,
	}
}

func queued(o squad.Operation, err error) (string, error) {
	text, err := asJSON(o, err)
	return "Operation queued. It runs in the background, and the user is notified when it ends.\n" + text, err
}

type opsParams struct {
	Status string `json:"status,omitempty" jsonschema:"queued, classifying, active, completed or failed"`
	Since  string `json:"since,omitempty"  jsonschema:"an RFC 3339 time; leaves out the operations that had ended by then"`
	Limit  int    `json:"limit,omitempty"  jsonschema:"50 unless given, and at most 500"`
	Offset int    `json:"offset,omitempty" jsonschema:"how many to skip"`
}

func listOperations(ctx context.Context, service *control.Service, p opsParams) (_ string, err error) {
	search := squads.OperationSearch{
		Status: squad.Status(strings.ToLower(strings.TrimSpace(p.Status))), Limit: p.Limit, Offset: p.Offset,
	}
	if since := strings.TrimSpace(p.Since); since != "" {
		search.Since, err = time.Parse(time.RFC3339, since)
		if err != nil {
			return "", fmt.Errorf("since is %.40q, which is no RFC 3339 time; write one such as 2026-04-01T09:00:00Z",
				since)
		}
	}
	return asJSON(squads.For(service).Operations(ctx, search))
}

// listedSquad is as in SWAT, with what keeps a squad from working.
type listedSquad struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Problem     string `json:"problem,omitempty"`
}

func listSquads(ctx context.Context, service *control.Service, _ none) (string, error) {
	squads, err := squads.For(service).Squads(ctx)
	if len(squads) == 0 {
		return "no squads installed", err
	}
	listed := make([]listedSquad, len(squads))
	for i, s := range squads {
		listed[i] = listedSquad{Name: s.Name, Description: s.Description, Problem: s.Problem}
	}
	return asJSON(listed, err)
}

// addListingTools adds those that a client and an operation's agent share.
func (t *toolbox) addListingTools() {
	add(t, tool{
		name: "swat_ops", verb: "list", readOnly: true,
		description: "List operations with their status and summary, the latest first.",
	}, listOperations)
	add(t, tool{
		name: "swat_squads", verb: "list", readOnly: true, description: "List the installed squads.",
	}, listSquads)
}

type cancelParams struct {
	ID string `json:"operation_id"`
}

type notifyParams struct {
	Message string `json:"message"                jsonschema:"plain text"`
	ID      string `json:"operation_id,omitempty" jsonschema:"the operation that it is about"`
}

const notified = "notification sent"

func (t *toolbox) addOperationTools() {
	add(t, tool{
		name: "swat_dispatch", verb: "dispatch", usesConfig: true,
		description: "Hand a task to a specialist squad. It returns at once; " +
			"the operation runs in the background and ends with a report.",
	}, func(ctx context.Context, service *control.Service, p dispatchParams) (string, error) {
		return queued(squads.For(service).Dispatch(ctx, t.request(p)))
	})
	add(t, tool{name: "swat_cancel", verb: "cancel", description: "Cancel an operation, with its hand-offs."},
		func(ctx context.Context, service *control.Service, p cancelParams) (string, error) {
			return "operation " + p.ID + " cancelled", squads.For(service).CancelOperation(ctx, p.ID, client)
		})
	add(t, tool{name: "swat_notify", verb: "notify", usesConfig: true, description: "Send the user a notification."},
		func(ctx context.Context, service *control.Service, p notifyParams) (string, error) {
			var about squad.Operation
			err := squads.CheckMessage(p.Message)
			if err == nil && p.ID != "" {
				about, err = service.Operation(ctx, p.ID)
			}
			if err != nil {
				return "", err
			}
			return notified, t.Send(ctx, about.ID, p.Message)
		})
}

// addDebriefTools adds those by which the operation id ends. Whatever its agent says, they act for no other.
func (t *toolbox) addDebriefTools(id string) {
	add(t, tool{name: "swat_notify", verb: "notify", description: "Tell the user how this operation has turned out."},
		func(ctx context.Context, service *control.Service, p notifyParams) (string, error) {
			return notified, squads.For(service).NotifyFrom(ctx, id, p.Message)
		})
	add(t, tool{
		name: "swat_dispatch", verb: "dispatch",
		description: "Hand the next step to another squad. It starts when this operation has ended, " +
			"and shares its budget and its project.",
	},
		func(ctx context.Context, service *control.Service, p briefParams) (string, error) {
			return queued(squads.For(service).HandOff(ctx, id, t.request(dispatchParams{briefParams: p})))
		})
}
