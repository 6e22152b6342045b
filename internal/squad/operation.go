package squad

import (
	"crypto/rand"
	"encoding/hex"
	"path/filepath"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/task"
)

// What an operation's folder holds.
const (
	OperationFile = "OPERATION.md"
	ReportFile    = "report.html"
	// CopyFolder has the squad's own files, and ScratchFolder those that nobody needs afterwards.
	CopyFolder    = ".squad"
	ScratchFolder = "temp"
	// ProjectFolder has the copy of the operation's project, while its agent runs.
	ProjectFolder = "project"

	maxReportBytes = 8 << 20
)

// The roles of an operation's agents.
const (
	RoleClassifier = "classifier"
	RoleOperator   = "operator"
)

// Status is where an operation stands, in SWAT's words.
type Status string

// The statuses of an operation.
const (
	Queued      Status = "queued" // also while it waits for a limit, a provider or a person
	Classifying Status = "classifying"
	Active      Status = "active"
	Completed   Status = "completed"
	Failed      Status = "failed" // also if it was cancelled
)

// Statuses lists every status, in the order of an operation's life.
func Statuses() []Status { return []Status{Queued, Classifying, Active, Completed, Failed} }

// StatusOf returns the status of an operation, by its task's and its squad.
func StatusOf(status task.Status, squad string) Status {
	switch {
	case status == task.Succeeded:
		return Completed
	case status.Ended():
		return Failed
	case status != task.Running:
		return Queued
	case squad == "":
		return Classifying
	}
	return Active
}

// Stamp returns a time as SWAT gives it: in UTC, and to the second.
func Stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// An operation's Source is empty, or one of these and an id.
const (
	FromSchedule  = "schedule/"
	FromOperation = "operation/"
)

// Why an operation has failed, in SWAT's words.
const (
	CancelledByUser  task.ReasonCode = "cancelled_by_user"
	ClassifierFailed task.ReasonCode = "classify_spawn_failed"
	NoSquadFits      task.ReasonCode = "classify_no_squad"
	SquadMissing     task.ReasonCode = "classify_squad_not_installed"
	ProvisionFailed  task.ReasonCode = "provision_failed"
	NotCompleted     task.ReasonCode = "process_exited_without_completion"
)

// Request asks for an operation.
type Request struct {
	Brief   string `json:"brief"`
	Details string `json:"details,omitempty"`
	// If Squad is empty, a squad is chosen. If Runtime or Notify is empty, the config's value applies.
	Squad   string `json:"squad,omitempty"`
	Runtime string `json:"runtime,omitempty"`
	Notify  string `json:"notify,omitempty"`
	// Project is the allowed project of which the agent gets a copy: its name or URL, a folder in it, or [NoProject].
	// It is stored as the path of the checkout, or as the URL.
	Project string `json:"project,omitempty"`
	// ClientDir is the folder in which the person works, if that is on this machine. Where Project is empty, a squad
	// that needs a project gets the one around that folder. It is stored as that one's root, until a squad is chosen.
	ClientDir string `json:"clientDir,omitempty"`
}

// NoProject is the Project of a [Request] whose squad is to get no copy, even if it needs one by default.
const NoProject = "none"

// maxTitleLength is the same limit as on any task's title.
const maxTitleLength = 200

// Text returns the request as a task's, with all of the brief.
func (r Request) Text() task.Text {
	first, _, _ := strings.Cut(r.Brief, "\n")
	text := task.Text{Title: markdown.Line(first, maxTitleLength), Body: r.Details}
	if text.Title != r.Brief {
		text.Body = strings.TrimSpace(r.Brief + "\n\n" + r.Details)
	}
	return text
}

// Operation is a piece of work for a squad. Its JSON form is SWAT's, with a project and a reason added.
type Operation struct {
	ID      string `json:"operation_id"`
	Brief   string `json:"brief,omitempty"`
	Details string `json:"details,omitempty"`
	// Squad is empty until one has been chosen.
	Squad      string      `json:"squad,omitempty"`
	Status     Status      `json:"status"`
	Source     string      `json:"source,omitempty"`
	References []Reference `json:"references,omitempty"`
	Summary    string      `json:"summary,omitempty"`
	// Project is the checkout or the URL of which its agent gets a copy, if any.
	Project string `json:"project,omitempty"`

	CreatedAt    time.Time `json:"created_at"`
	DispatchedAt time.Time `json:"dispatched_at,omitzero"`
	CompletedAt  time.Time `json:"completed_at,omitzero"`
	FailedAt     time.Time `json:"failed_at,omitzero"`

	// FailureReason is a code. Reason tells a person why it has failed, or what it waits for.
	FailureReason task.ReasonCode `json:"failure_reason,omitempty"`
	Reason        string          `json:"reason,omitempty"`
	// Actions are what a person can do about Reason.
	Actions []task.Action `json:"actions,omitempty"`
}

// Reference points an operation at something that may help it.
type Reference struct {
	Type  string `json:"type"  yaml:"type"`
	Value string `json:"value" yaml:"value"`
}

// ReferenceTo returns a reference to an operation's folder, relative to the folder of any other operation.
func ReferenceTo(id string) Reference { return Reference{Type: "operation", Value: "../" + id + "/"} }

// Referenced returns the ids of the operations that o refers to.
func (o Operation) Referenced() []string {
	var ids []string
	for _, reference := range o.References {
		if id := strings.Trim(reference.Value, "./"); reference == ReferenceTo(id) && isOperationID(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

const idDate = "20060102"

// NewOperationID returns the UTC date, a dash and eight random hex digits.
func NewOperationID(now time.Time) string { return now.UTC().Format(idDate) + "-" + RandomID() }

// RandomID returns eight hex digits.
func RandomID() string {
	var random [4]byte
	_, _ = rand.Read(random[:]) // it never fails
	return hex.EncodeToString(random[:])
}

// isOperationID reports whether id has the form of one, which is safe in a path.
func isOperationID(id string) bool {
	date, random, _ := strings.Cut(id, "-")
	_, dateErr := time.Parse(idDate, date)
	decoded, err := hex.DecodeString(random)
	return dateErr == nil && err == nil && len(decoded) == 4
}

// OperationDir returns an operation's folder. All lie side by side, so that "../ID/" leads from one to another.
func OperationDir(home, id string) string { return filepath.Join(home, "operations", id) }

// Cleaned returns the request with its brief and details passed through clean.
func (r Request) Cleaned(clean func(string) string) Request {
	r.Brief, r.Details = clean(r.Brief), clean(r.Details)
	return r
}
