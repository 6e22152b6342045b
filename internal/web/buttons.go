package web

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/pkg/task"
)

// button is how a page offers an action.
type button struct {
	Label string
	// Hint says what a short label leaves out.
	Hint string
	// Path is where the button posts to or, if IsLink, leads to.
	Path   string
	IsLink bool
	// Words says whether the order takes what is typed beside it.
	Words wordRule
}

// wordRule is an attribute that the page's script reads.
type wordRule string

const (
	wordsIgnored  wordRule = ""
	wordsOptional wordRule = "optional"
	wordsNeeded   wordRule = "needed"
	// wordsRefused is for a consent, which typed words would turn into something else.
	wordsRefused wordRule = "refused"
)

// shortLabels are for the verbs that mean the same wherever they are offered. Any other is labelled with its purpose.
var shortLabels = map[task.Verb]string{
	task.Approve: "Approve", task.Reject: "Reject", task.Cancel: "Cancel task", task.Retry: "Retry",
	task.Steer: "Steer", task.FollowUp: "Follow up", task.Checkout: "Take over", task.Submit: "Submit my commits",
	task.TurboOn: "Turn turbo on", task.Restart: "Restart the daemon", task.Reload: "Reload the config",
	task.ListPulls: "See the pull requests",
}

// buttonFor returns the button for an action. own is the task that the button is shown with, if any.
func buttonFor(action task.Action, own string) button {
	b := button{Label: cmp.Or(shortLabels[action.Verb], capital(action.Purpose)), Hint: "To " + action.Purpose}
	if action.TakesText {
		b.Words = wordsNeeded
	}
	path := "/" + strings.ReplaceAll(string(action.Verb), " ", "/")
	switch action.Verb {
	case task.ListPulls:
		b.Path, b.IsLink = "/pulls", true
	case task.AcceptLesson, task.RemoveLesson: // whose text must be in sight
		b = button{Label: "See the lessons", Path: "/lessons", IsLink: true}
	case task.FixPull:
		b.Path = "/pulls/fix?pull=" + url.QueryEscape(action.Target)
	case task.ResumeAuto:
		b.Path = path + "?project=" + url.QueryEscape(action.Target)
	case task.StartAuto, task.TurboOn, task.Reload, task.Restart:
		b.Path = path
	default:
		b.aimAt(action, own)
	}
	return b
}

// aimAt completes the button for an action on a task. Another task's question or text is not in sight, so an action
// that depends on it leads to that task's page.
func (b *button) aimAt(action task.Action, own string) {
	page, isOwn := "/tasks/"+url.PathEscape(action.Target), action.Target == own
	switch {
	case action.Verb == task.ShowDiff:
		b.Path, b.IsLink = page+"/diff", true
	case action.Verb == task.ShowLogs:
		b.Path, b.IsLink = page+"/log", true
	case isOwn || action.Verb == task.Retry || action.Verb == task.Cancel:
		b.Path = page + "/" + string(action.Verb)
	default:
		*b = button{Label: "Open", Path: page, IsLink: true}
	}
	if !isOwn {
		b.Label += " " + action.Target
	}
}

// buttonsFor returns the buttons for the actions of something other than a task.
func buttonsFor(actions []task.Action) []button { return buttonsBeside(actions, "") }

func buttonsBeside(actions []task.Action, own string) []button {
	var buttons []button
	for _, action := range actions {
		b := buttonFor(action, own)
		if !slices.ContainsFunc(buttons, func(other button) bool { return other.Path == b.Path && other.Words == b.Words }) {
			buttons = append(buttons, b)
		}
	}
	return buttons
}

// orders is a task with its form, for the template of that name.
type orders struct {
	task.Task
	Form taskForm
}

// ordersOf takes the arguments of [formFor].
func ordersOf(t task.Task, version string, hasWork, isTakenOver bool) orders {
	return orders{Task: t, Form: formFor(t, version, hasWork, isTakenOver)}
}

// taskForm is the orders that fit a task as it stands.
type taskForm struct {
	// Verb is the form's main order. With the task's id it names the form, which keeps what is typed apart.
	Verb task.Verb
	// Version stands for the text or the question that the orders are about.
	Version string
	// Prompt is empty if no order takes words.
	Prompt  string
	Buttons []button
}

// formFor returns a task's form: the actions of its reason, and then the orders that any task with its status takes.
// version identifies the task's text. hasWork says that it can be taken over, and isTakenOver that it has been.
func formFor(t task.Task, version string, hasWork, isTakenOver bool) taskForm {
	form, usual := taskForm{Version: version}, []task.Action(nil)
	switch {
	case t.Source == task.FromEval && t.Status.Ended():
		return form
	case t.Source == task.FromEval:
		form.Verb, usual, hasWork = task.Cancel, []task.Action{task.Cancel.To("give it up", t.ID)}, false
	case t.Status == task.AwaitingApproval:
		form.Verb, usual = task.Approve, []task.Action{task.Approve.To("let it start", t.ID), task.Reject.To("give it up", t.ID)}
	case t.Status == task.NeedsInput:
		form = taskForm{Verb: task.Resume, Version: strconv.Itoa(t.Question), Prompt: "Words for the Worker, if any"}
		usual = []task.Action{task.Resume.To("go on", t.ID), task.Cancel.To("give it up", t.ID)}
	case t.Status.GivenUp():
		form.Verb, usual = task.Retry, []task.Action{task.Retry.To("start it again", t.ID)}
	case t.Status == task.Succeeded && t.Path != "" && t.Parent == "":
		form = taskForm{Verb: task.FollowUp, Prompt: "What is still to do"}
		usual = []task.Action{task.FollowUp.To("go on from its work", t.ID).WithText()}
	case !t.Status.Ended():
		form.Verb, form.Prompt = task.Steer, "What to do differently"
		usual = []task.Action{task.Steer.To("tell its agents", t.ID).WithText(), task.Cancel.To("give it up", t.ID)}
	}
	givenUpInHand := isTakenOver && t.Status.GivenUp()
	if givenUpInHand {
		usual = append(usual, task.Submit.To("have your commits checked and published", t.ID))
	}
	if hasWork && t.Code != task.ReasonTakenOver && !givenUpInHand {
		usual = append(usual, task.Checkout.To("stop its agents, and get its work as a branch", t.ID))
	}
	actions := slices.Clone(t.Actions)
	for _, action := range usual {
		if !slices.ContainsFunc(t.Actions, func(own task.Action) bool { return own.Verb == action.Verb && own.Target == t.ID }) {
			actions = append(actions, action)
		}
	}
	form.Buttons = buttonsBeside(actions, t.ID)
	form.settleWords(t)
	return form
}

// settleWords says what a resume without words does with any that are typed, and words the prompt to match.
func (f *taskForm) settleWords(t task.Task) {
	resume := pageOf(t) + "/" + string(task.Resume)
	plain := slices.IndexFunc(f.Buttons, func(b button) bool { return b.Path == resume && b.Words == wordsIgnored })
	hasWorded := slices.ContainsFunc(f.Buttons, func(b button) bool { return b.Path == resume && b.Words == wordsNeeded })
	switch {
	case plain >= 0 && hasWorded:
		f.Buttons[plain].Words = wordsRefused
	case plain >= 0:
		f.Buttons[plain].Words = wordsOptional
	case hasWorded:
		f.Prompt = "Your answer"
	}
	if submit := slices.IndexFunc(f.Buttons, func(b button) bool { return strings.HasSuffix(b.Path, "/submit") }); submit >= 0 {
		f.Buttons[submit].Words = wordsRefused
	}
	// Orders come first, so that the main one is the form's default.
	slices.SortStableFunc(f.Buttons, func(a, b button) int { return cmp.Compare(a.rank(), b.rank()) })
}

func (b button) rank() int {
	if b.IsLink {
		return 1
	}
	return 0
}
