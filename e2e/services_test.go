package e2e_test

import (
	"fmt"
	"slices"
	"strings"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

var owner = fakechat.User{ID: "100", Name: "owner"}

// services are nil until a test asks for them.
type services struct {
	linear  *fakelinear.Server
	discord *fakediscord.Server
	github  *fakegithub.Server
	// origin is the project's repository on the fake GitHub.
	origin fakerepo.Repo
}

func (s services) changes() (linear, discord <-chan struct{}) {
	if s.linear != nil {
		linear = s.linear.Changed()
	}
	if s.discord != nil {
		discord = s.discord.Changed()
	}
	return linear, discord
}

func (w *world) withLinear() *world {
	w.linear = fakelinear.New(w.t)
	w.env = append(w.env, "LINEAR_API_KEY="+w.linear.APIKey)
	w.set("linear", fmt.Sprintf(`{apiKey: "${LINEAR_API_KEY}", teamId: ENG, apiUrl: %q}`, w.linear.URL))
	return w
}

func (w *world) withDiscord() *world {
	w.discord = fakediscord.New(w.t)
	w.env = append(w.env, "DISCORD_TOKEN="+w.discord.Token)
	w.set("discord", fmt.Sprintf(`{token: "${DISCORD_TOKEN}", channelId: %q, allowedUsers: [%q], apiUrl: %q}`, w.discord.ChannelID, owner.ID, w.discord.URL))
	return w
}

func (w *world) withGitHub() *world {
	w.github = fakegithub.New(w.t)
	repository := w.github.CreateRepository("acme/app", w.repo.Dir)
	w.origin = fakerepo.At(w.t, repository.Dir)
	w.repo.Git("remote", "add", "origin", repository.CloneURL)
	w.repo.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	w.dir.Write(files{".openswarm/.env": "GITHUB_TOKEN=" + w.github.Token})
	w.set("github", fmt.Sprintf(`{token: "${GITHUB_TOKEN}", apiUrl: %q}`, w.github.APIURL))
	return w
}

func (w *world) withAllServices() *world { return w.withLinear().withDiscord().withGitHub() }

// addIssue files the issue that the scripted agent solves.
func (w *world) addIssue() string {
	return w.linear.AddIssue(fakelinear.Issue{Title: "Fix the answer", Description: "It should be 42."}).Identifier
}

// messages returns the bot's messages that contain text.
func (w *world) messages(text string) []fakechat.Message {
	return slices.DeleteFunc(w.discord.Messages(), func(m fakechat.Message) bool { return !strings.Contains(m.Text(), text) })
}

// message waits for a message that contains text, and returns the first.
func (w *world) message(text string) string {
	w.t.Helper()
	w.waitFor("a message with "+text, func() bool { return len(w.messages(text)) > 0 })
	return w.messages(text)[0].Text()
}

// say gives the bot a command.
func (w *world) say(command string) {
	w.t.Helper()
	w.waitFor("the bot to connect", w.discord.Connected)
	w.discord.Say(owner, command)
}

// settle waits until every effect has been delivered.
func (w *world) settle() {
	w.t.Helper()
	w.waitFor("the effects to be delivered", func() bool { return w.status().UndeliveredEffects == 0 })
}

// expectIssue compares an issue's state, labels and number of comments.
func (w *world) expectIssue(id, state, labels string, comments int) fakelinear.Issue {
	w.t.Helper()
	w.settle()
	issue := w.linear.Issue(id)
	equal(w, id, fmt.Sprint(issue.State, issue.Labels, len(issue.Comments)), fmt.Sprint(state, strings.Fields(labels), comments))
	return issue
}
