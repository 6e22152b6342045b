package control

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/task"
)

// The wording here is shared by the faces. It is plain text, which each escapes in its own way.

// MaxListedTitle is the length to which a title is cut in a listing.
const MaxListedTitle = 70

// Clock formats a time in the zone of the daemon's machine, with its date unless that is today.
func Clock(t time.Time) string {
	t = t.Local()
	if t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format("15:04:05 MST")
	}
	return t.Format("2006-01-02 15:04 MST")
}

// DescribeReason words a reason for a terminal: its text, the time at which it lifts, and the commands for its actions.
func DescribeReason(reason task.Reason) string {
	return task.WithAdvice(DescribeHold(reason), reason.Actions)
}

// DescribeHold is [DescribeReason] without the actions.
func DescribeHold(reason task.Reason) string {
	if reason.Until.IsZero() {
		return reason.Text
	}
	return fmt.Sprintf("Until %s at the earliest: %s", Clock(reason.Until), reason.Text)
}

// Headline names a task on one short line.
func Headline(t task.Task) string { return t.ID + " " + markdown.Line(t.Title, MaxListedTitle) }

func (a Auto) String() string {
	lines := []string{"Autonomous mode: stopped (schedule " + a.Schedule + ")"}
	if a.Enabled {
		lines[0] = "Autonomous mode: on, schedule " + a.Schedule
	}
	lines = append(lines, "Reviewer: "+onOff(a.PairMode), "Auto-approve: "+onOff(a.AutoApprove))
	if a.Paused {
		lines = append(lines, cmp.Or(a.PauseReason.Advised(), "Paused: every project"))
	} else if len(a.PausedProjects) > 0 {
		lines = append(lines, "Paused: "+strings.Join(a.PausedProjects, ", "))
	}
	if !a.LastHeartbeat.IsZero() {
		lines = append(lines, "Last heartbeat: "+Clock(a.LastHeartbeat))
	}
	if !a.NextHeartbeat.IsZero() {
		lines = append(lines, "Next heartbeat: "+Clock(a.NextHeartbeat))
	}
	return strings.Join(lines, "\n")
}

func (t Turbo) String() string {
	used := fmt.Sprintf("%d of %d extra starts used in the last 24 hours", t.Starts, t.DailyCap)
	if t.IsUsedUp() {
		used += ", so it lifts no window now"
	}
	if !t.Active {
		return "Turbo: off; " + used
	}
	return fmt.Sprintf("Turbo: on until %s, with a heartbeat every %s; %s", Clock(t.Until), span(t.HeartbeatSeconds),
		used)
}

func (s Status) String() string {
	lines := []string{"Daemon: not running"}
	if s.Daemon.Running {
		lines[0] = fmt.Sprintf("Daemon: running (pid %d)", s.Daemon.PID)
	} else if s.DaemonRuns() {
		lines[0] = "Daemon: running, but not on this machine"
	}
	for _, node := range s.Nodes {
		lines = append(lines, node.String())
	}
	lines = append(lines, s.Auto.String(), s.Turbo.String(),
		fmt.Sprintf("Window: %d of %d starts in the last %s", s.Window.Starts, s.Window.MaxTasks,
			span(s.Window.Seconds)),
		fmt.Sprintf("Slots: %d of %d in use", len(s.Running), s.MaxConcurrentTasks),
		"Sandbox: "+s.describeSandbox(),
		"Tasks: "+s.describeCounts())
	for _, t := range s.Running {
		lines = append(lines, fmt.Sprintf("Running: %s (%s)", Headline(t), t.Stage))
	}
	for _, t := range s.NeedsInput {
		lines = append(lines, fmt.Sprintf("Needs input: %s (%s)", Headline(t), t.Code))
	}
	for _, problem := range s.Problems {
		lines = append(lines, fmt.Sprintf("Problem with %s: %s", problem.Subject, DescribeReason(problem.Reason)))
	}
	if s.UndeliveredEffects > 0 {
		lines = append(lines, fmt.Sprintf("Writes waiting for a service: %d", s.UndeliveredEffects))
	}
	return strings.Join(lines, "\n")
}

func (s Status) describeSandbox() string {
	if s.Sandbox.Network == "" {
		return cmp.Or(s.Sandbox.Backend, s.Sandbox.Warning, s.Sandbox.Mode)
	}
	return s.Sandbox.Backend + ", with the network " + s.Sandbox.Network
}

func (s Status) describeCounts() string {
	var parts []string
	for _, status := range Statuses() {
		if count := s.Counts[status]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, status))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// Age words the time since t, to the second.
func Age(t time.Time) string { return span(int(time.Since(t).Seconds())) }

// span formats a duration without its trailing zeros: "5h", not "5h0m0s".
func span(seconds int) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace((time.Duration(seconds) * time.Second).String())
}
