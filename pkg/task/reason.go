package task

import "time"

// Reason explains a status or a decision.
type Reason struct {
	Code ReasonCode `json:"reasonCode"`
	// Text tells a person what has happened. It names none of OpenSwarm's commands: those are the Actions.
	Text string `json:"reason"`
	// Until is the earliest time at which the reason lifts by itself. It is zero where no time is known.
	Until time.Time `json:"until,omitzero"`
	// Actions are what a person can do about it.
	Actions []Action `json:"actions,omitempty"`
}

// ReasonCode is the stable, machine-readable part of a [Reason].
type ReasonCode string

// Why the DecisionEngine takes a candidate or passes it over.
const (
	ReasonEligible     ReasonCode = "eligible"
	ReasonNoProject    ReasonCode = "no_project"
	ReasonBlocked      ReasonCode = "blocked"
	ReasonOpenChildren ReasonCode = "open_children"
	ReasonSkipLabel    ReasonCode = "skip_label"
	ReasonStuckLabel   ReasonCode = "stuck_label"
	ReasonMissingLabel ReasonCode = "missing_label"
	ReasonInReview     ReasonCode = "in_review"
	ReasonTaken        ReasonCode = "taken" // a person is working on it
	ReasonNotReady     ReasonCode = "not_ready"
	ReasonTooLarge     ReasonCode = "too_large"
	ReasonUnderWay     ReasonCode = "under_way"
	ReasonAlreadyDone  ReasonCode = "already_done"
	ReasonGivenUp      ReasonCode = "given_up"
)

// Why a task has not started, or does not go on yet.
const (
	ReasonApproval       ReasonCode = "approval_required"
	ReasonTextChanged    ReasonCode = "text_changed"
	ReasonReady          ReasonCode = "ready"
	ReasonAutoStopped    ReasonCode = "auto_stopped"
	ReasonPaused         ReasonCode = "paused"
	ReasonProjectPaused  ReasonCode = "project_paused"
	ReasonTimeWindow     ReasonCode = "time_window"
	ReasonDailyBudget    ReasonCode = "daily_budget"
	ReasonBudgetReserved ReasonCode = "budget_reserved"
	ReasonBudgetLow      ReasonCode = "budget_low" // only a warning
	ReasonConcurrency    ReasonCode = "concurrency_limit"
	ReasonOtherMachine   ReasonCode = "other_machine"
	ReasonLowDisk        ReasonCode = "low_disk"
	ReasonOverlap        ReasonCode = "overlapping_files"
	ReasonOpenPulls      ReasonCode = "open_pull_limit"
	ReasonSubtasks       ReasonCode = "subtasks"
	ReasonHandOff        ReasonCode = "hand_off" // another operation that shares its budget comes first
	ReasonWindow         ReasonCode = "window_limit"
	ReasonProjectWindow  ReasonCode = "project_window_limit"
	ReasonBackoff        ReasonCode = "backoff"
	ReasonInterrupted    ReasonCode = "interrupted"
	ReasonRateLimited    ReasonCode = "rate_limited"
	ReasonOutage         ReasonCode = "outage"
	ReasonCredentials    ReasonCode = "bad_credentials"
	ReasonMissingAgent   ReasonCode = "missing_agent"
)

// Why a task needs a person.
const (
	ReasonQuestion       ReasonCode = "question"
	ReasonTaskBudget     ReasonCode = "task_budget"
	ReasonEvalBudget     ReasonCode = "eval_budget"
	ReasonProtectedPath  ReasonCode = "protected_path"
	ReasonGatesChanged   ReasonCode = "gates_changed"
	ReasonCannotTest     ReasonCode = "cannot_test"
	ReasonInvalidRecipe  ReasonCode = "invalid_recipe"
	ReasonNoChangeNeeded ReasonCode = "no_change_needed"
	ReasonDuplicate      ReasonCode = "duplicate"
	ReasonDisagreement   ReasonCode = "disagreement"
	ReasonRedBase        ReasonCode = "red_base"
	ReasonNoProof        ReasonCode = "no_proof"
	ReasonSubtaskStopped ReasonCode = "subtask_stopped"
	ReasonUnknownModel   ReasonCode = "unknown_model"
	ReasonRepository     ReasonCode = "repository_error"
	ReasonPublishDenied  ReasonCode = "publish_refused"
	ReasonNoWorkflow     ReasonCode = "unknown_workflow"
	ReasonStepApproval   ReasonCode = "step_approval"
	ReasonEscalated      ReasonCode = "escalated"  // a workflow's step is out of retries
	ReasonTakenOver      ReasonCode = "taken_over" // a person is doing the work
	ReasonCrashLoop      ReasonCode = "crash_loop"
	ReasonInternal       ReasonCode = "internal_error"
)

// Why a run or a task was given up.
const (
	ReasonAgentFailed    ReasonCode = "agent_failed"
	ReasonNoChanges      ReasonCode = "no_changes"
	ReasonNoVerdict      ReasonCode = "no_verdict"
	ReasonStuck          ReasonCode = "stuck"
	ReasonMaxIterations  ReasonCode = "max_iterations"
	ReasonReviewRejected ReasonCode = "review_rejected"
	ReasonStepFailed     ReasonCode = "step_failed"
	ReasonRejected       ReasonCode = "rejected"
	ReasonCancelled      ReasonCode = "cancelled"
	ReasonWithdrawn      ReasonCode = "withdrawn" // a person has stopped the work at its tracker
	ReasonIssueClosed    ReasonCode = "issue_closed"
)

// Why a pull request is not being repaired now.
const (
	ReasonInOrder        ReasonCode = "in_order"
	ReasonCIPending      ReasonCode = "ci_pending"
	ReasonChecksOverdue  ReasonCode = "checks_overdue"
	ReasonActionRequired ReasonCode = "action_required"
	ReasonCooldown       ReasonCode = "cooldown"
	ReasonRepairOff      ReasonCode = "repair_off"
	ReasonPullClosed     ReasonCode = "pr_closed"
)

// Why a pull request that needs no repair is not merged yet.
const (
	ReasonStacked      ReasonCode = "stacked"
	ReasonMergeHeld    ReasonCode = "merge_held"
	ReasonBaseBroken   ReasonCode = "base_broken"
	ReasonMerging      ReasonCode = "merging"
	ReasonMergeRefused ReasonCode = "merge_refused"
)

// Why the daemon does not run on the config that a person sees.
const (
	ReasonConfigChanged ReasonCode = "config_changed"
	ReasonConfigRefused ReasonCode = "config_refused"
	ReasonOtherConfig   ReasonCode = "other_config"
	ReasonRestartNeeded ReasonCode = "restart_needed"
)
