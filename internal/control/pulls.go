package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/kind/repair"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// A `pr fix` waits for the daemon's look for up to orderPatience.
const orderPatience, orderPoll = 15 * time.Second, 50 * time.Millisecond

// Pull is a pull request, as the daemon last saw it.
type Pull struct {
	Repository string `json:"repository"`
	Number     int    `json:"number"`
	Title      string `json:"title"`
	URL        string `json:"url"`
	State      string `json:"state"`
	Branch     string `json:"branch"`
	// CI is empty until it has been read.
	CI           string   `json:"ci"`
	FailedChecks []string `json:"failedChecks"`
	// FailedAt has the page of each failed check.
	FailedAt []task.Link `json:"failedAt,omitempty"`
	Conflict bool        `json:"conflict"`
	// ReadAt is when the host was last read. Unread says why it has not been read since, so that all else may be untrue.
	ReadAt time.Time `json:"readAt,omitzero"`
	Unread string    `json:"unread,omitempty"`
	task.Reason
	// Repairs counts the repairs in a row.
	Repairs int `json:"repairs"`
	// OpenedBy and RepairedBy are the ids of the tasks that opened the pull request and that repair it.
	OpenedBy   string `json:"openedBy,omitempty"`
	RepairedBy string `json:"repairedBy,omitempty"`
	// LastRepair is empty until the task RepairedBy has had a repair to do.
	LastRepair RepairOutcome `json:"lastRepair,omitempty"`
}

// RepairOutcome says how the latest repair of a pull request stands.
type RepairOutcome string

// The outcomes of a repair.
const (
	RepairDue        RepairOutcome = "due"
	RepairRunning    RepairOutcome = "running"
	RepairNeedsInput RepairOutcome = "needs_input"
	RepairFailed     RepairOutcome = "failed"
	RepairCancelled  RepairOutcome = "cancelled"
	RepairDone       RepairOutcome = "done"
)

// Lead is the start of a sentence that ends with the id of the repairing task.
func (o RepairOutcome) Lead() string {
	return cmp.Or(map[RepairOutcome]string{
		RepairDue: "To be repaired by", RepairRunning: "Being repaired by", RepairNeedsInput: "Its repair needs input in",
		RepairFailed: "Its repair failed in", RepairCancelled: "Its repair was cancelled in", RepairDone: "Repaired by",
	}[o], "Watched by")
}

func repairOutcome(p prstate.Pull, repairer store.Task) RepairOutcome {
	switch {
	case repairer.Status == task.Running:
		return RepairRunning
	case repairer.Status == task.NeedsInput:
		return RepairNeedsInput
	case repairer.Code == task.ReasonCancelled:
		return RepairCancelled
	case repairer.Progress.RepairDue:
		return RepairDue
	case repairer.Status == task.Failed, p.Streak.Failure != "":
		return RepairFailed
	case repairer.Progress.RepairedTree != "":
		return RepairDone
	}
	return ""
}

func (p Pull) headline() string {
	line := fmt.Sprintf("%s#%d  %s", p.Repository, p.Number, p.State)
	if p.State == string(prstate.Open) {
		line += ", CI " + describeCI(p.CI, p.FailedChecks) + p.caveat()
	}
	if p.Conflict {
		line += ", in conflict"
	}
	return line + "  " + markdown.Line(p.Title, MaxListedTitle)
}

// caveat says how old the reading is, if the host cannot be read.
func (p Pull) caveat() string {
	if p.Unread == "" || p.ReadAt.IsZero() {
		return ""
	}
	return " as of " + Age(p.ReadAt) + " ago"
}

// problem says why the host cannot be read, or is empty.
func (p Pull) problem() string {
	if p.Unread == "" {
		return ""
	}
	return "It cannot be read now: " + p.Unread
}

func describeCI(state string, failed []string) string {
	if len(failed) > 0 {
		state += " (" + markdown.Line(strings.Join(failed, ", "), MaxListedTitle) + ")"
	}
	return cmp.Or(state, "not read yet")
}

func (p Pull) String() string {
	lines := []string{p.headline(), p.URL, p.problem(), DescribeReason(p.Reason)}
	for _, check := range p.FailedAt {
		lines = append(lines, "Failed: "+markdown.Line(check.Title, MaxListedTitle)+" "+check.URL)
	}
	if !p.ReadAt.IsZero() {
		lines = append(lines, "Last read: "+Clock(p.ReadAt))
	}
	if p.OpenedBy != "" {
		lines = append(lines, "Opened by the task "+p.OpenedBy+".")
	}
	if p.RepairedBy != "" {
		lines = append(lines, fmt.Sprintf("%s the task %s; `show %[2]s` has its history.", p.LastRepair.Lead(), p.RepairedBy))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// Pulls lists the pull requests that are watched.
type Pulls []Pull

func (all Pulls) String() string {
	lines := make([]string, len(all))
	for i, p := range all {
		standing := task.WithAdvice(markdown.Line(cmp.Or(p.problem(), p.Text), MaxTitleLength), p.Actions)
		lines[i] = p.headline() + "\n  " + strings.ReplaceAll(standing, "\n", "\n  ")
	}
	return cmp.Or(strings.Join(lines, "\n"), "No pull request is being watched.")
}

// Pulls returns the open pull requests that are watched.
func (s *Service) Pulls(ctx context.Context) (Pulls, error) {
	stored, err := s.store.OpenPulls(ctx)
	pulls := make(Pulls, len(stored))
	for i := range stored {
		var viewErr error
		pulls[i], viewErr = s.viewPull(ctx, stored[i])
		err = errors.Join(err, viewErr)
	}
	return pulls, err
}

// viewPull returns a pull request as people see it. A repair that is due or under way supplies the Reason.
func (s *Service) viewPull(ctx context.Context, p prstate.Pull) (Pull, error) {
	repository, err := s.store.Repository(ctx, p.Repository)
	if err != nil {
		return Pull{}, err
	}
	view := Pull{
		ReadAt: p.LastRead(repository), Unread: p.Unread, FailedAt: p.CI.FailedAt,
		Repository: p.Repository, Number: p.Number, Title: p.Title, URL: p.URL, State: string(p.State),
		Branch: p.Branch,
		CI:     p.CI.State, FailedChecks: append([]string{}, p.CI.Failed...), Conflict: p.Conflict,
		Reason: p.Standing, Repairs: p.Streak.Repairs, OpenedBy: p.OpenedBy, RepairedBy: p.RepairedBy,
	}
	if p.OrderedBy != "" || (p.State == prstate.Open && p.Standing.Code == "") {
		view.Reason = task.Reason{Code: task.ReasonCIPending, Text: "The daemon is yet to read it."}
	}
	if host := s.hosts.Of(p.Repository); p.State == prstate.Open && !s.Config().Service(host.Name).On() {
		view.Unread = "the config has no " + host.TokenKey + "."
	}
	if p.RepairedBy == "" {
		return view, nil
	}
	stored, err := s.store.Task(ctx, p.RepairedBy)
	stored.Task = s.View(stored)
	view.LastRepair = repairOutcome(p, stored)
	switch {
	case view.LastRepair == RepairRunning:
		view.Reason = task.Reasonf(task.ReasonUnderWay, "It is being repaired, in the %s stage.", stored.Stage)
	case view.LastRepair == RepairCancelled && p.State == prstate.Open && p.OrderedBy == "":
		cancelled := task.Reasonf(task.ReasonRepairOff, "Its repair was cancelled.")
		view.Reason = cancelled.Offering(task.FixPull.To("have it repaired", p.String()))
	case stored.Progress.RepairDue:
		view.Reason = stored.Reason
	}
	return view, err
}

// Pull returns one pull request.
func (s *Service) Pull(ctx context.Context, name PullName) (Pull, error) {
	id, err := s.findPull(ctx, name)
	if err != nil {
		return Pull{}, err
	}
	stored, err := s.store.Pull(ctx, id)
	if err == nil && (stored.Version == 0 || stored.State == prstate.Missing) {
		return Pull{}, engine.RefuseWith(task.FixPull.To("have it taken up", id.String()), "%s is not being watched.", id)
	}
	view, viewErr := s.viewPull(ctx, stored)
	return view, errors.Join(err, viewErr)
}

// FixPull asks for a pull request to be repaired from now on, whatever the scope, and ends any cooldown.
func (s *Service) FixPull(ctx context.Context, name PullName, by string) (Pull, error) {
	id, err := s.findPull(ctx, name)
	if err != nil {
		return Pull{}, err
	}
	known, err := s.store.Pull(ctx, id)
	if err != nil {
		return Pull{}, err
	}
	// A pull request knows its project even where the project's origin still has the repository's old name.
	if repository, err := s.store.Repository(ctx, id.Repository); err != nil || repository.Path+known.Path == "" {
		return Pull{}, cmp.Or[error](err, &InvalidError{
			Text: id.Repository +
				" is not the origin of an allowed project, as far as the daemon has seen; add its checkout to the config",
		})
	}
	if err := repair.EditPull(ctx, s.engine, id, func(p *prstate.Pull) {
		p.State, p.LookAt, p.OrderedBy = cmp.Or(p.State, prstate.Open), time.Now(), by
		// An order that only lets a merge go on turns no repairs on.
		p.Adopted = p.Adopted || (p.Standing.Code != task.ReasonBaseBroken && p.Standing.Code != task.ReasonMergeRefused)
	}); err != nil {
		return Pull{}, err
	}

	stored, err := s.storedPull(ctx, id)
	for end := time.Now().Add(orderPatience); err == nil && stored.OrderedBy != "" && time.Now().Before(end) &&
		s.engine.Cluster.DaemonRuns(); {
		time.Sleep(orderPoll)
		stored, err = s.storedPull(ctx, id)
	}
	switch {
	case err != nil:
		return Pull{}, err
	case stored.OrderedBy != "":
	case stored.State == prstate.Missing:
		host := s.hosts.Of(id.Repository)
		return Pull{}, Refuse("%s knows no pull request %s, or hides it from %s", host.Title, id, host.TokenKey)
	case stored.State != prstate.Open, stored.Standing.Code == task.ReasonRepairOff:
		return Pull{}, &engine.RefusalError{
			Text: fmt.Sprintf("%s cannot be repaired. %s", id, stored.Standing.Text), Actions: stored.Standing.Actions,
		}
	}
	return s.viewPull(ctx, stored)
}
