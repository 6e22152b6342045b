package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/schedules"
)

// command is a row of the table from which routing, slash commands, help and the manual are all made.
type command struct {
	// words name the command, and params are what may follow them.
	words  string
	params []param
	// isDefault lets the command's first word alone stand for the command.
	isDefault bool
	help      string
	run       action
	// takesFiles says that the command passes a message's attachments on.
	takesFiles bool
}

type action func(b *Bot, ctx context.Context, call call) (chatops.Message, error)

// call is one use of a command. Arguments that were left out are zero.
type call struct {
	// by names the person, for the record.
	by string
	// missedAt is when the command was written, if the bot was away then, and else zero.
	// The author knew only what had happened by that time.
	missedAt time.Time
	// files are the message's attachments.
	files []chatops.Attachment
	// question is the task's question that a clicked button was offered for.
	question int

	id, text, name, project, cron, timezone, since, grouping, workflow string
	paths                                                              string
	pair, now                                                          bool
}

func (c call) goAhead() control.GoAhead {
	return control.GoAhead{By: c.by, Text: c.text, Question: c.question}
}

// The parameters that commands take.
var (
	idParam   = param{name: "id", form: oneWord, hint: "The id of a task", set: func(c *call, v string) { c.id = v }}
	nameParam = param{name: "name", form: oneWord, hint: "The schedule's name", set: func(c *call, v string) {
		c.name = v
	}}
	pullParam   = param{name: "pr", form: oneWord, hint: "Its number, or its address", set: nameParam.set}
	familyParam = param{name: "command", form: oneWord, hint: "The command to explain", set: func(c *call, v string) {
		c.name = v
	}}
	projectParam = param{
		name: "project", form: oneWord, hint: "A name that /repos lists",
		set: func(c *call, v string) { c.project = v },
	}
	cronParam = param{
		name: "cron", form: cronExpression, hint: "Such as 0 9 * * 1-5, or @daily",
		set: func(c *call, v string) { c.cron = tidyCron(v) },
	}
	textParam = param{name: "text", form: freeText, hint: "What the Worker should know", set: func(c *call, v string) {
		c.text = v
	}}
	answerParam = param{name: "answer", form: freeText, hint: "Your answer to its question", set: textParam.set}
	workParam   = param{name: "task", form: freeText, hint: "What is to be done", set: textParam.set}
	repoParam   = param{name: "repo", form: oneWord, hint: projectParam.hint, set: projectParam.set}
	inRepoParam = param{
		name: "project", form: valueFlag, value: "REPO", hint: projectParam.hint, set: projectParam.set,
	}
	workflowParam = param{
		name: "workflow", form: oneWord, hint: "An id that /workflow list shows",
		set: func(c *call, v string) { c.workflow = v },
	}
	byWorkflowParam = param{
		name: "workflow", form: valueFlag, value: "ID", hint: workflowParam.hint, set: workflowParam.set,
	}
	timezoneParam = param{
		name: "timezone", form: valueFlag, value: "ZONE", hint: "Such as Europe/Paris",
		set: func(c *call, v string) { c.timezone = v },
	}
	sinceParam = param{
		name: "since", form: valueFlag, value: "7d", hint: "How far back, such as 24h or 7d",
		set: func(c *call, v string) { c.since = strings.ToLower(v) },
	}
	groupByParam = param{
		name: "by", form: valueFlag, value: "GROUP", hint: "task, stage, model, project or day",
		set: func(c *call, v string) { c.grouping = strings.ToLower(v) },
	}
	lessonParam     = param{name: "lesson", form: oneWord, hint: "Its id, such as L3", set: nameParam.set}
	lessonTextParam = param{name: "text", form: freeText, hint: "Its new text", set: textParam.set}
	pathsParam      = param{
		name: "paths", form: valueFlag, value: "A,B", hint: "Patterns parted by commas, or * for the whole project",
		set: func(c *call, v string) { c.paths = v },
	}
	pairParam = param{name: "pair", form: switchFlag, hint: "Turn the Reviewer on", set: func(c *call, v string) {
		c.pair = v == switchedOn
	}}
	nowParam = param{name: "now", form: switchFlag, hint: "Also run it at once", set: func(c *call, v string) {
		c.now = v == switchedOn
	}}
)

// commands returns the table, in the order of the help. If two commands match what was typed, the first counts.
func commands() []command {
	return []command{
		{words: "status", help: "what runs, what waits and what is wrong", run: (*Bot).status},
		{words: "tasks", help: "list the open and the latest tasks", run: (*Bot).tasks},
		{words: "issues", help: "list the trackers' issues, best first", run: (*Bot).issues},
		{words: "issue", params: []param{idParam}, help: "show an issue or a task", run: (*Bot).issue},
		{
			words: "why", params: []param{idParam}, help: "explain a task, or an issue that was passed over",
			run: (*Bot).why,
		},
		{words: "logs", params: []param{idParam}, help: "show the end of a task's output", run: (*Bot).logs},
		{words: "diff", params: []param{idParam}, help: "show a task's change", run: (*Bot).diff},
		{words: "approve all", help: "let every task that awaits approval start", run: (*Bot).approveAll},
		{
			words: "approve", params: []param{optional(idParam)},
			help: "let a task start; without an id, the only one that waits", run: (*Bot).approve,
		},
		{
			words: "reject", params: []param{optional(idParam)}, help: "give a task up before it runs",
			run: (*Bot).reject,
		},
		{words: "cancel", params: []param{idParam}, help: "stop a task, and keep its work", run: (*Bot).cancel},
		{words: "retry", params: []param{idParam}, help: "start a task that was given up again", run: (*Bot).retry},
		{
			words: "resume", params: []param{idParam, optional(answerParam)},
			help: "answer a question, allow a protected path, or grant one more budget", run: (*Bot).resume,
		},
		{
			words: "steer", params: []param{idParam, textParam}, help: "tell a task's Worker and Reviewer something",
			run: (*Bot).steer,
		},
		{
			words: "followup", params: []param{idParam, textParam}, help: "go on from a task that has succeeded",
			run: (*Bot).followUp, takesFiles: true,
		},
		{
			words: "dev", params: []param{repoParam, workParam}, help: "order a task, which needs no approval",
			run: (*Bot).order, takesFiles: true,
		},
		{words: "repos", help: "list the projects", run: describing((*control.Service).Repos)},
		{
			words: "limits", help: "show each limit, its use and when it frees",
			run: describing((*control.Service).Limits),
		},
		{
			words: "cost", params: []param{sinceParam, groupByParam},
			help: "show spend by task, stage, model, project or day", run: (*Bot).cost,
		},
		{
			words: "stats", params: []param{sinceParam, inRepoParam},
			help: "show what became of the pull requests", run: (*Bot).stats,
		},
		{
			words: "auto start", params: []param{optional(cronParam), pairParam},
			help: "look for work on a schedule; `--pair` turns the Reviewer on", run: (*Bot).startAuto,
		},
		{words: "auto stop", help: "stop looking for work, and start nothing new", run: (*Bot).stopAuto},
		{
			words: "auto pause", params: []param{optional(projectParam)},
			help: "hold new starts, in one project or all", run: (*Bot).pauseAuto,
		},
		{words: "auto resume", params: []param{optional(projectParam)}, help: "end a pause", run: (*Bot).resumeAuto},
		{words: "auto status", isDefault: true, help: "show the schedule and the switches", run: (*Bot).autoStatus},
		{words: "auto run", help: "look for work now", run: (*Bot).runAuto},
		{words: "auto approve on", help: "start tasks without asking", run: setAutoApprove(true)},
		{words: "auto approve off", help: "ask before each task", run: setAutoApprove(false)},
		{words: "turbo on", help: "lift the limits on starts for a while", run: setTurbo(true)},
		{words: "turbo off", help: "end turbo", run: setTurbo(false)},
		{words: "turbo status", isDefault: true, help: "show what is left of turbo", run: (*Bot).turboStatus},
		{
			words:  "schedule add",
			params: []param{nameParam, cronParam, workParam, inRepoParam, timezoneParam, nowParam, byWorkflowParam},
			help:   "have a task done on a schedule", run: (*Bot).addSchedule,
		},
		{words: "schedule list", isDefault: true, help: "list the schedules", run: (*Bot).schedules},
		{
			words: "schedule pause", params: []param{nameParam}, help: "keep a schedule from firing",
			run: changeSchedule(schedules.Service.PauseSchedule, "paused"),
		},
		{
			words: "schedule resume", params: []param{nameParam}, help: "let a schedule fire again",
			run: changeSchedule(schedules.Service.ResumeSchedule, "resumed"),
		},
		{words: "schedule run", params: []param{nameParam}, help: "fire a schedule now", run: (*Bot).runSchedule},
		{
			words: "schedule remove", params: []param{nameParam}, help: "delete a schedule",
			run: changeSchedule(schedules.Service.RemoveSchedule, "removed"),
		},
		{words: "workflow list", isDefault: true, help: "list the workflows", run: (*Bot).listWorkflows},
		{
			words: "workflow run", params: []param{workflowParam, workParam, inRepoParam},
			help: "have a workflow do a task, which needs no approval", run: (*Bot).order, takesFiles: true,
		},
		{words: "workflow runs", help: "list the latest runs", run: (*Bot).workflowRuns},
		{
			words: "workflow status", params: []param{optional(idParam)}, help: "show a run's steps and stories",
			run: (*Bot).workflowStatus,
		},
		{
			words: "workflow resume", params: []param{idParam, optional(answerParam)},
			help: "let a run go on that needs input, has failed or was stopped", run: onRun((*Bot).resumeRun),
		},
		{
			words: "workflow stop", params: []param{idParam}, help: "stop a run, and keep its work",
			run: onRun((*Bot).cancel),
		},
		{
			words: "pr list", isDefault: true, help: "list the pull requests that are watched",
			run: describing((*control.Service).Pulls),
		},
		{
			words: "pr status", params: []param{optional(pullParam)}, help: "show what a pull request waits for",
			run: (*Bot).pullStatus,
		},
		{
			words: "pr fix", params: []param{optional(pullParam)},
			help: "have a pull request repaired, and end its cooldown", run: (*Bot).fixPull,
		},
		{
			words: "ci", help: "show CI on the default branches and the pull requests",
			run: describing((*control.Service).CI),
		},
		{
			words: "lessons list", params: []param{optional(projectParam)}, isDefault: true,
			help: "list what was learnt from review", run: (*Bot).lessons,
		},
		{
			words: "lessons accept", params: []param{lessonParam}, help: "give a lesson to the project's agents",
			run: (*Bot).acceptLesson,
		},
		{
			words: "lessons edit", params: []param{lessonParam, optional(lessonTextParam), pathsParam},
			help: "change a lesson's text or paths", run: (*Bot).editLesson,
		},
		{words: "lessons remove", params: []param{lessonParam}, help: "delete a lesson", run: (*Bot).removeLesson},
		{
			words: "lessons export", params: []param{optional(projectParam)},
			help: "show the accepted lessons for an AGENTS.md", run: (*Bot).exportLessons,
		},
		{words: "reload", help: "read the config now", run: (*Bot).reload},
		{
			words: "help", params: []param{optional(familyParam)}, help: "list the commands, or explain one",
			run: (*Bot).help,
		},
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

func (c command) slash() chatops.SlashCommand {
	slash := chatops.SlashCommand{Name: c.words, Description: strings.ReplaceAll(c.help, "`", "")}
	// A slash command that stands alone cannot have subcommands too.
	first := firstWord(c.words)
	if slices.ContainsFunc(commands(), func(other command) bool { return other.words == first }) {
		slash.Name = strings.ReplaceAll(c.words, " ", "-")
	}
	for _, p := range c.params {
		slash.Options = append(slash.Options, chatops.SlashOption{
			Name: p.name, Description: p.hint, Required: p.isRequired(), Switch: p.form == switchFlag,
		})
	}
	return slash
}
