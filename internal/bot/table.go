package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/discord"
)

// command is a row of the table from which routing, slash commands, help and the manual are all made.
type command struct {
	// words name it, and params are what may follow them.
	words  string
	params []param
	// isDefault lets its first word alone stand for it.
	isDefault bool
	help      string
	run       action
}

type action func(b *Bot, ctx context.Context, call call) (discord.Message, error)

// call is one use of a command. Of its arguments, those that were left out are zero.
type call struct {
	// by names the person, for the record.
	by string
	// missedAt is zero unless the call is caught up on. Its author knew only what had happened by then.
	missedAt time.Time

	id, text, name, project, cron, timezone, since, grouping, workflow string
	pair, now                                                          bool
}

func commands() []command {
	var (
		id         = param{name: "id", form: oneWord, hint: "The id of a task", set: func(c *call, v string) { c.id = v }}
		name       = param{name: "name", form: oneWord, hint: "The schedule's name", set: func(c *call, v string) { c.name = v }}
		pull       = param{name: "pr", form: oneWord, hint: "Its number, or its address", set: name.set}
		family     = param{name: "command", form: oneWord, hint: "The command to explain", set: func(c *call, v string) { c.name = v }}
		project    = param{name: "project", form: oneWord, hint: "A name that /repos lists", set: func(c *call, v string) { c.project = v }}
		cron       = param{name: "cron", form: cronExpression, hint: "Such as 0 9 * * 1-5, or @daily", set: func(c *call, v string) { c.cron = tidyCron(v) }}
		text       = param{name: "text", form: freeText, hint: "What the Worker should know", set: func(c *call, v string) { c.text = v }}
		answer     = param{name: "answer", form: freeText, hint: "Your answer to its question", set: text.set}
		work       = param{name: "task", form: freeText, hint: "What is to be done", set: text.set}
		repo       = param{name: "repo", form: oneWord, hint: project.hint, set: project.set}
		inRepo     = param{name: "project", form: valueFlag, value: "REPO", hint: project.hint, set: project.set}
		workflow   = param{name: "workflow", form: oneWord, hint: "An id that /workflow list shows", set: func(c *call, v string) { c.workflow = v }}
		byWorkflow = param{name: "workflow", form: valueFlag, value: "ID", hint: workflow.hint, set: workflow.set}
		timezone   = param{name: "timezone", form: valueFlag, value: "ZONE", hint: "Such as Europe/Paris", set: func(c *call, v string) { c.timezone = v }}
		since      = param{name: "since", form: valueFlag, value: "7d", hint: "How far back, such as 24h or 7d", set: func(c *call, v string) { c.since = strings.ToLower(v) }}
		by         = param{name: "by", form: valueFlag, value: "GROUP", hint: "task, stage, model, project or day", set: func(c *call, v string) { c.grouping = strings.ToLower(v) }}
		pair       = param{name: "pair", form: switchFlag, hint: "Turn the Reviewer on", set: func(c *call, v string) { c.pair = v == switchedOn }}
		now        = param{name: "now", form: switchFlag, hint: "Also run it at once", set: func(c *call, v string) { c.now = v == switchedOn }}
	)
	return []command{
		{words: "status", help: "what runs, what waits and what is wrong", run: (*Bot).status},
		{words: "tasks", help: "list the open and the latest tasks", run: (*Bot).tasks},
		{words: "issues", help: "list Linear's issues, best first", run: (*Bot).issues},
		{words: "issue", params: []param{id}, help: "show an issue or a task", run: (*Bot).issue},
		{words: "why", params: []param{id}, help: "explain a task, or an issue that was passed over", run: (*Bot).why},
		{words: "logs", params: []param{id}, help: "show the end of a task's output", run: (*Bot).logs},
		{words: "diff", params: []param{id}, help: "show a task's change", run: (*Bot).diff},
		{words: "approve all", help: "let every task that awaits approval start", run: (*Bot).approveAll},
		{words: "approve", params: []param{optional(id)}, help: "let a task start; without an id, the only one that waits", run: (*Bot).approve},
		{words: "reject", params: []param{optional(id)}, help: "give a task up before it runs", run: (*Bot).reject},
		{words: "cancel", params: []param{id}, help: "stop a task, and keep its work", run: (*Bot).cancel},
		{words: "retry", params: []param{id}, help: "start a task that was given up again", run: (*Bot).retry},
		{words: "resume", params: []param{id, optional(answer)}, help: "answer a question, allow a protected path, or grant one more budget", run: (*Bot).resume},
		{words: "steer", params: []param{id, text}, help: "tell a task's Worker and Reviewer something", run: (*Bot).steer},
		{words: "dev", params: []param{repo, work}, help: "order a task, which needs no approval", run: (*Bot).order},
		{words: "repos", help: "list the projects", run: describing((*control.Service).Repos)},
		{words: "limits", help: "show each limit, its use and when it frees", run: describing((*control.Service).Limits)},
		{words: "cost", params: []param{since, by}, help: "show spend by task, stage, model, project or day", run: (*Bot).cost},
		{words: "auto start", params: []param{optional(cron), pair}, help: "look for work on a schedule; `--pair` turns the Reviewer on", run: (*Bot).startAuto},
		{words: "auto stop", help: "stop looking for work, and start nothing new", run: (*Bot).stopAuto},
		{words: "auto pause", params: []param{optional(project)}, help: "hold new starts, in one project or all", run: (*Bot).pauseAuto},
		{words: "auto resume", params: []param{optional(project)}, help: "end a pause", run: (*Bot).resumeAuto},
		{words: "auto status", isDefault: true, help: "show the schedule and the switches", run: (*Bot).autoStatus},
		{words: "auto run", help: "look for work now", run: (*Bot).runAuto},
		{words: "auto approve on", help: "start tasks without asking", run: setAutoApprove(true)},
		{words: "auto approve off", help: "ask before each task", run: setAutoApprove(false)},
		{words: "turbo on", help: "lift the limits on starts for a while", run: setTurbo(true)},
		{words: "turbo off", help: "end turbo", run: setTurbo(false)},
		{words: "turbo status", isDefault: true, help: "show what is left of turbo", run: (*Bot).turboStatus},
		{words: "schedule add", params: []param{name, cron, work, inRepo, timezone, now, byWorkflow}, help: "have a task done on a schedule", run: (*Bot).addSchedule},
		{words: "schedule list", isDefault: true, help: "list the schedules", run: (*Bot).schedules},
		{words: "schedule pause", params: []param{name}, help: "keep a schedule from firing", run: changeSchedule((*control.Service).PauseSchedule, "paused")},
		{words: "schedule resume", params: []param{name}, help: "let a schedule fire again", run: changeSchedule((*control.Service).ResumeSchedule, "resumed")},
		{words: "schedule run", params: []param{name}, help: "fire a schedule now", run: (*Bot).runSchedule},
		{words: "schedule remove", params: []param{name}, help: "delete a schedule", run: changeSchedule((*control.Service).RemoveSchedule, "removed")},
		{words: "workflow list", isDefault: true, help: "list the workflows", run: describing((*control.Service).Workflows)},
		{words: "workflow run", params: []param{workflow, work, inRepo}, help: "have a workflow do a task, which needs no approval", run: (*Bot).order},
		{words: "workflow runs", help: "list the latest runs", run: (*Bot).workflowRuns},
		{words: "workflow status", params: []param{optional(id)}, help: "show a run's steps and stories", run: (*Bot).workflowStatus},
		{words: "workflow resume", params: []param{id, optional(answer)}, help: "let a run go on that needs input, has failed or was stopped", run: onRun((*Bot).resumeRun)},
		{words: "workflow stop", params: []param{id}, help: "stop a run, and keep its work", run: onRun((*Bot).cancel)},
		{words: "pr list", isDefault: true, help: "list the pull requests that are watched", run: describing((*control.Service).Pulls)},
		{words: "pr status", params: []param{optional(pull)}, help: "show what a pull request waits for", run: (*Bot).pullStatus},
		{words: "pr fix", params: []param{optional(pull)}, help: "have a pull request repaired, and end its cooldown", run: (*Bot).fixPull},
		{words: "ci", help: "show CI on the default branches and the pull requests", run: describing((*control.Service).CI)},
		{words: "help", params: []param{optional(family)}, help: "list the commands, or explain one", run: (*Bot).help},
	}
}

// familyOf returns the commands that have the given first word.
func familyOf(word string) []command {
	return slices.DeleteFunc(commands(), func(c command) bool { return firstWord(c.words) != word })
}

func (c command) usage() string {
	parts := []string{c.words}
	for _, p := range c.params {
		parts = append(parts, p.usage())
	}
	return "`!" + strings.Join(parts, " ") + "`"
}

func (c command) slash() discord.SlashCommand {
	slash := discord.SlashCommand{Name: c.words, Description: strings.ReplaceAll(c.help, "`", "")}
	// Discord lets no command that stands alone have subcommands too.
	if first := firstWord(c.words); slices.ContainsFunc(commands(), func(other command) bool { return other.words == first }) {
		slash.Name = strings.ReplaceAll(c.words, " ", "-")
	}
	for _, p := range c.params {
		slash.Options = append(slash.Options, discord.SlashOption{Name: p.name, Description: p.hint, Required: p.isRequired(), Switch: p.form == switchFlag})
	}
	return slash
}
