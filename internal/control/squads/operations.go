package squads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/kind/operation"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxMessageBytes = 8 << 10

// checkRequest returns the request tidied, unless no operation could come of it.
func (s Service) checkRequest(ctx context.Context, request squad.Request) (squad.Request, error) {
	tidy := func(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }
	request.Brief, request.Details, request.Squad = tidy(request.Brief), tidy(request.Details), tidy(request.Squad)
	switch {
	case request.Text().Title == "":
		return request, control.Invalid("the brief is empty; say what is to be done")
	case len(request.Brief)+len(request.Details) > task.MaxTextBytes:
		return request, control.Invalid("the brief and details are over the limit of %d MiB; shorten them, "+
			"or name a file that the squad may read", task.MaxTextBytes>>20)
	case request.Squad == "":
		return request, nil
	}
	if err := checkSquadName(request.Squad); err != nil {
		return request, err
	}
	return request, s.library().Use(ctx, request.Squad, func(squad.Kit) error { return nil })
}

// checkNewOperation is checkRequest for an operation that is about to be stored.
// It also resolves its project, and makes sure that the stored settings are current.
func (s Service) checkNewOperation(ctx context.Context, request squad.Request) (squad.Request, error) {
	request, err := s.checkRequest(ctx, request)
	if err != nil {
		return request, err
	}
	request, err = s.resolveProject(ctx, request)
	if err != nil {
		return request, err
	}
	// A daemon may well find an agent that this process does not.
	if cfg := s.core.Config(); !s.core.Engine().Cluster.DaemonRuns() {
		err = cfg.CheckAdapter(cfg.ResolveOperationRoles(request.Squad, request.Runtime).Worker.Adapter)
	}
	return request, cmp.Or(err, s.core.Engine().ChangeSettings(ctx, s.core.AdoptConfig))
}

// Dispatch queues an operation, which needs no approval.
func (s Service) Dispatch(ctx context.Context, request squad.Request) (squad.Operation, error) {
	request, err := s.checkNewOperation(ctx, request)
	if err != nil {
		return squad.Operation{}, err
	}
	id, err := operation.Dispatch(ctx, s.core.Engine(), request)
	if err != nil {
		return squad.Operation{}, err
	}
	return s.core.Operation(ctx, id)
}

// HandOff is [Service.Dispatch] for the agent of the running operation from.
func (s Service) HandOff(ctx context.Context, from string, request squad.Request) (squad.Operation, error) {
	request, err := s.checkRequest(ctx, request)
	if err != nil {
		return squad.Operation{}, err
	}
	id, err := operation.HandOff(ctx, s.core.Engine(), from, request)
	if err != nil {
		return squad.Operation{}, err
	}
	return s.core.Operation(ctx, id)
}

// CheckMessage returns an [*InvalidError] unless message can be a notification.
func CheckMessage(message string) error {
	if strings.TrimSpace(message) == "" || len(message) > maxMessageBytes {
		return control.Invalid("a message has some text, and up to %d KB", maxMessageBytes>>10)
	}
	return nil
}

// NotifyFrom queues a message of the running operation's agent.
func (s Service) NotifyFrom(ctx context.Context, id, message string) error {
	if err := CheckMessage(message); err != nil {
		return err
	}
	return operation.Notify(ctx, s.core.Engine(), id, strings.TrimSpace(message))
}

// CancelOperation gives an operation up, with its hand-offs, and stops its agent.
func (s Service) CancelOperation(ctx context.Context, id, by string) error {
	o, err := s.core.Operation(ctx, id)
	if err == nil {
		_, err = s.core.Engine().Cancel(ctx, o.ID, by)
	}
	return err
}

// HasReport reports whether an operation has a report.
func (s Service) HasReport(ctx context.Context, o squad.Operation) (bool, error) {
	return s.core.Store().HasReport(ctx, o.ID)
}

// Report returns an operation's report.
// The report is an agent's HTML, so it must never be shown with the rights of one of our pages.
func (s Service) Report(ctx context.Context, id string) (string, error) {
	o, err := s.core.Operation(ctx, id)
	if err != nil {
		return "", err
	}
	html, err := s.core.Store().Report(ctx, o.ID)
	if html == "" && err == nil {
		return "", control.Refuse("%s",
			strings.TrimSpace(fmt.Sprintf("%s has no report: it is %s. %s", o.ID, o.Status, o.Reason)))
	}
	return html, err
}

// OperationSearch selects operations. A zero field matches every operation.
type OperationSearch struct {
	Status squad.Status
	// Since leaves out the operations that had ended by then.
	Since         time.Time
	Limit, Offset int
}

// Operations is a page of operations, the most recently changed first. Its JSON form is the same as SWAT's.
type Operations struct {
	// Counts cover all operations, whatever the search.
	Counts     map[squad.Status]int `json:"counts"`
	Operations []squad.Operation    `json:"operations"`
	// More says that the page is not the last.
	More bool `json:"-"`
}

// Operations returns a page of the operations that match the search.
func (s Service) Operations(ctx context.Context, search OperationSearch) (Operations, error) {
	found := Operations{Counts: map[squad.Status]int{}, Operations: []squad.Operation{}}
	if search.Status != "" && !slices.Contains(squad.Statuses(), search.Status) {
		return found, control.Invalid("%.40q is no status; use one of %s", search.Status, squad.Statuses())
	}
	for _, status := range squad.Statuses() {
		found.Counts[status] = 0
	}
	standings, err := s.core.Store().OperationStandings(ctx)
	standings = slices.DeleteFunc(standings, func(o store.OperationStanding) bool {
		status := squad.StatusOf(s.core.View(store.Task{Task: task.Task{Status: o.Status}, Node: o.Node}).Status,
			o.Squad)
		found.Counts[status]++
		// Times are shown to the second,
		// and searching since a time that was shown must leave out the operation that ended then.
		return status != cmp.Or(search.Status, status) ||
			(o.Status.Ended() && !squad.Stamp(o.UpdatedAt).After(search.Since))
	})
	slices.SortStableFunc(standings, func(a, b store.OperationStanding) int {
		return lastMoved(b).Compare(lastMoved(a))
	})

	limit := min(cmp.Or(max(search.Limit, 0), control.DefaultPageSize), control.MaxPageSize)
	standings = standings[min(max(search.Offset, 0), len(standings)):]
	found.More = len(standings) > limit
	for _, standing := range standings[:min(limit, len(standings))] {
		o, readErr := s.core.Operation(ctx, standing.ID)
		found.Operations, err = append(found.Operations, o), errors.Join(err, readErr)
	}
	return found, err
}

func lastMoved(o store.OperationStanding) time.Time {
	if o.Status.Ended() {
		return o.UpdatedAt
	}
	return cmp.Or(o.DispatchedAt, o.CreatedAt)
}
