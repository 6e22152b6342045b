package store

import (
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Task is a task with all that the engine keeps about it.
type Task struct {
	task.Task

	// Number rises with each task that is created.
	Number int64
	// SourceKey is its id at the source. Identifier is what people call it there,
	// which can change after it has become the task's ID.
	SourceKey, Identifier string
	// Rank orders the queue, lowest first.
	Rank int
	// Announced says that its approval has been asked for.
	Announced bool

	// Node is the node that drives the task, as River's job JobID. For as long as Node is set, the task holds
	// a slot and its worktree. After a cancel, that is a little longer than the task runs.
	Node  string
	JobID int64
	// Epoch rises whenever the driver is replaced or disowned, so that the old driver's commits are refused.
	Epoch int64
	// ForegroundNode is the `run` command that waits for the task. No other node starts it.
	ForegroundNode string

	Options      RunOptions
	Approval     Approval
	Progress     Progress
	Split        Split
	Part         Part
	Conversation conversation.State
}

// RunOptions say how a task was asked to be done.
type RunOptions struct {
	Adapter string `json:"adapter,omitempty"`
	Model   string `json:"model,omitempty"`
	// Base, if set, is the branch to build on, in place of the project's base branch or the checkout's HEAD.
	Base string `json:"base,omitempty"`
	// After has the tasks whose work must be there first: merged, or in a pull request to stack on.
	After []string `json:"after,omitempty"`
	// Follows is the task that a follow-up continues.
	Follows string `json:"follows,omitempty"`
	// Commit is where a `run` starts in its checkout.
	Commit      string `json:"commit,omitempty"`
	PullRequest bool   `json:"pullRequest,omitempty"`
	// Workflow is the workflow that was asked for, which overrides the project's.
	Workflow WorkflowOptions `json:"workflow,omitzero"`
	// OverMCP says that an MCP client added the task. Notify is where an operation's notifications go.
	OverMCP bool        `json:"overMcp,omitempty"`
	Notify  Destination `json:"notify,omitempty"`
	// Site stands for the only data directory that has the checkout of a `run` or an operation, on a shared database.
	Site string `json:"site,omitempty"`
	// NoLessons gives the task's agents no lesson. LessonsBefore, if set, gives only those whose sources all predate it.
	NoLessons     bool      `json:"noLessons,omitempty"`
	LessonsBefore time.Time `json:"lessonsBefore,omitzero"`
	// Replay is set for the task of an eval, and for its subtasks.
	Replay Replay `json:"replay,omitzero"`
}

// Replay says how a past change is to be made again.
type Replay struct {
	Eval string `json:"eval"`
	// Base is the commit at which the past ends.
	Base string     `json:"base"`
	Arm  config.Arm `json:"arm"`
	// HasDecayed says that some tests fail today even with the true fix. They must not hold the work back.
	HasDecayed bool `json:"hasDecayed,omitempty"`
}

// IsReplay reports whether the task only measures its agents. Its work goes nowhere, and nobody is told or asked.
func (t *Task) IsReplay() bool { return t.Options.Replay.Eval != "" }

// Scope names the tasks with which this one shares a mirror, an index, the caches of its gates and a [ProjectMemory].
// That is its project. A replay shares them only with replays of the same base, so that they hold nothing later.
func (t *Task) Scope() string {
	if t.IsReplay() {
		return t.Path + "@" + t.Options.Replay.Base
	}
	return t.Path
}

// Approval is what people have allowed.
type Approval struct {
	// TextDigest stands for the task's text. An approval holds while ApprovedDigest equals it.
	TextDigest     string `json:"textDigest,omitempty"`
	ApprovedDigest string `json:"approvedDigest,omitempty"`
	// Shown says that a person has been asked for approval, or has given it.
	// Reworded says that the text has changed since.
	Shown    bool `json:"shown,omitempty"`
	Reworded bool `json:"reworded,omitempty"`
	// OrderedAt is when a person last asked for the task to go ahead.
	OrderedAt time.Time `json:"orderedAt,omitzero"`
}

// Progress is how far a task's runs have come.
type Progress struct {
	// RunID is the run that has begun and not ended, or 0.
	RunID        int64     `json:"runId,omitempty"`
	RunStartedAt time.Time `json:"runStartedAt,omitzero"`
	// Started says that the start has been reported since the task was created or retried.
	Started bool `json:"started,omitempty"`

	// BaseCommit is empty until the worktree exists.
	BaseCommit string `json:"baseCommit,omitempty"`
	BaseTree   string `json:"baseTree,omitempty"`
	BaseBranch string `json:"baseBranch,omitempty"`
	// Below is the number of the pull request whose branch BaseBranch is, or 0 if the work builds on none.
	Below int `json:"below,omitempty"`
	// Extends is the branch that a follow-up builds on and adds its commit to. It is empty if it makes a new branch.
	Extends string `json:"extends,omitempty"`
	// ForkPoint is the last commit that the base of a `run --pr` had in common with origin's BaseBranch.
	ForkPoint string `json:"forkPoint,omitempty"`
	// Moves counts how often the work has left a base that was taken out of its branch.
	// Moved says that it has just done so, and that the flow is yet to hear of it.
	Moves int  `json:"moves,omitempty"`
	Moved bool `json:"moved,omitempty"`
	// Offered is the recipe that resuming the task would adopt. StartAnyway says that a person has
	// let its agents start, though the tests cannot run on the base.
	Offered     config.Recipe `json:"offered,omitzero"`
	StartAnyway bool          `json:"startAnyway,omitempty"`
	// Gates last until a person begins the task anew.
	Gates Gates `json:"gates,omitzero"`
	// Tree is the work as of the last stage.
	Tree string `json:"tree,omitempty"`
	// TopFiles are the files that the task's text surely concerns.
	TopFiles []string `json:"topFiles,omitempty"`
	// Teardown is the project's teardown command as of the last stage, unless the command holds a secret.
	Teardown string `json:"teardown,omitempty"`

	// AskedSite is the site at which an operation was asked for, and which therefore has its squad.
	AskedSite string `json:"askedSite,omitempty"`

	// Answer is a person's answer, kept for the next stage.
	Answer string `json:"answer,omitempty"`
	// AnsweredBy names whoever last resumed the task, until the task ends. ShownQuestion names the others who have
	// since been shown the question that it waits with.
	AnsweredBy    string   `json:"answeredBy,omitempty"`
	ShownQuestion []string `json:"shownQuestion,omitempty"`
	// Takeover is zero unless a person has been given the work as a branch.
	Takeover Takeover `json:"takeover,omitzero"`
	// WaitedFor is what the task needed of a person when it was taken over, if anything.
	WaitedFor task.Reason `json:"waitedFor,omitzero"`
	// Steering is kept for the next stage too. New steering is refused once Publishing is set.
	Steering   []string `json:"steering,omitempty"`
	Publishing bool     `json:"publishing,omitempty"`
	// Publication is nil until the task first writes to a code host, and again once that work has succeeded.
	Publication *Publication `json:"publication,omitempty"`
	// Heard is the steering that the present repair has taken in.
	Heard []string `json:"heard,omitempty"`

	// ProtectedAsked stands for the changes to protected paths that the task waits
	// with, and ProtectedAllowed for those that a person has agreed to.
	ProtectedAsked   []string `json:"protectedAsked,omitempty"`
	ProtectedAllowed []string `json:"protectedAllowed,omitempty"`

	// BudgetAfterCall is the last call before the task's current budget was granted.
	BudgetAfterCall int64 `json:"budgetAfterCall,omitempty"`
	BudgetWarned    bool  `json:"budgetWarned,omitempty"`
	// SharesBudgetWith is the task whose calls, and whose subtasks' calls, count against its budget too.
	SharesBudgetWith string `json:"sharesBudgetWith,omitempty"`
	// RepairDue says that the task of a pull request has a repair to do or to finish.
	RepairDue bool `json:"repairDue,omitempty"`
	// OnlyUpdates says that the repair only merges the base in, for a stack or a merge. No window holds or counts it.
	OnlyUpdates bool `json:"onlyUpdates,omitempty"`
	// RepairCancelled says that the worktree has the files of a cancelled repair, for the next repair to go on from.
	RepairCancelled bool `json:"repairCancelled,omitempty"`
	// RepairedTree is the work of its last repair that was published.
	RepairedTree string `json:"repairedTree,omitempty"`
	// SkipNoted says that the task's schedule has skipped a firing because of this task.
	SkipNoted bool `json:"skipNoted,omitempty"`
	// TeardownNoted says that people have been alerted of a teardown that failed in a clean checkout.
	TeardownNoted bool `json:"teardownNoted,omitempty"`
	// RefusedHosts are the hosts that the sandbox has refused to the processes of the task and of its subtasks.
	RefusedHosts []string `json:"refusedHosts,omitempty"`
	// LeftOutNoted stands for the last set of attachments that was reported as left out.
	LeftOutNoted string `json:"leftOutNoted,omitempty"`
	// DownloadStalls counts the task's waits for a tracker's uploads.
	DownloadStalls int `json:"downloadStalls,omitempty"`
	// HookNoted says that an event has failed to reach its notify URL.
	HookNoted bool `json:"hookNoted,omitempty"`

	// Stalls and Crashes count what has kept the current stage from ending.
	Stalls       int       `json:"stalls,omitempty"`
	StalledSince time.Time `json:"stalledSince,omitzero"`
	Crashes      int       `json:"crashes,omitempty"`
}

// Takeover is the branch on which a person goes on with a task's work.
type Takeover struct {
	// Branch is in the repository at Dir, which is on the machine of Site.
	Branch string `json:"branch"`
	Dir    string `json:"dir"`
	Site   string `json:"site,omitempty"`
	// Upstream is the checkout's branch on which a `run` began, if that is known. The person may merge it in.
	Upstream string `json:"upstream,omitempty"`
	// Superseded says that the agents have had the work again since, so that Branch may lack some of it.
	Superseded bool `json:"superseded,omitempty"`
	// Submitted is set while a commit of the branch is on its way through the gates.
	Submitted *flow.Submission `json:"submitted,omitempty"`
}

// IsCurrent reports whether a person has been given a branch, and it has all of the agents' work.
func (t Takeover) IsCurrent() bool { return t.Branch != "" && !t.Superseded }

// HandBack notes that the agents have the work again.
func (t *Takeover) HandBack() { t.Submitted, t.Superseded = nil, t.Branch != "" }
