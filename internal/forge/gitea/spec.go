// Package gitea registers Gitea, whose API Forgejo shares, as both a tracker and a code host.
package gitea

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	giteahost "github.com/openswarm/openswarm/internal/codehost/gitea"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
	"github.com/openswarm/openswarm/internal/inbound"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/tracker"
	giteatracker "github.com/openswarm/openswarm/internal/tracker/gitea"
)

const (
	defaultLabel  = "swarm"
	tokenVariable = "GITEA_TOKEN"
)

// Spec returns the entry for Gitea in the list of integrations.
func Spec() integration.Spec {
	return integration.Spec{
		Name: api.Info.Name, Title: api.Info.Title,
		NewSection:     func() config.Section { return &Config{Label: defaultLabel} },
		TokenVariables: []string{tokenVariable},
		Subjects:       []string{api.Info.WatchSubject, giteatracker.ReadSubject},
		OpenHost:       openHost,
		OpenTracker:    openTracker,
		Webhook:        &inbound.Webhook{SignatureHeader: "X-Gitea-Signature", Read: readWebhook},
		Doctor:         examine,
		Setup: &integration.Setup{
			Pitch: "With Gitea or Forgejo, labelled issues become tasks, and each result is a pull request.\n" +
				"Create a token under Settings > Applications, with " + api.Scopes + ".",
			ChoiceFlag: integration.Flag{
				Name:  "gitea-repo",
				Usage: "the `owner/name` of the repository whose issues to take (default the only one)",
			},
			URLFlag: integration.Flag{Name: "gitea-url", Usage: "the `address` of a Gitea or Forgejo server"},
			Ask:     ask,
		},
	}
}

// Config is the block gitea of the config. The issues of its Repos are taken, too.
type Config struct {
	config.CodeHost
	URL   string `yaml:"url"`
	Label string `yaml:"label"`
	// AllowedUsers are logins, or "*" for every writer.
	AllowedUsers config.OneOrMany `yaml:"allowedUsers"`
}

// Validate implements [config.Section].
func (c *Config) Validate(check config.Checker) {
	c.URL, c.Label = tidyURL(c.URL), strings.TrimSpace(c.Label)
	c.AllowedUsers = config.SplitAtCommas(c.AllowedUsers...)
	for i, login := range c.AllowedUsers {
		c.AllowedUsers[i] = strings.TrimPrefix(login, "@")
	}
	check.URL("url", c.URL)
	if c.On() && c.URL == "" {
		check.Fail("", "url is missing; set it to the server's address, such as https://gitea.example.com")
	}
	if c.Label == "" {
		check.Fail("label",
			"an issue is taken only if a writer has labelled it; name the label, such as %s", defaultLabel)
	}
}

// tidyURL returns the server's address, even if it is given the address of the server's API.
func tidyURL(address string) string {
	return strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(address), "/"), "/api/v1")
}

func openHost(deps integration.Deps) (codehost.Host, error) {
	cfg := config.SectionOf[*Config](deps.Config)
	return giteahost.New(giteahost.Options{URL: cfg.URL, Token: deps.Token, Watched: cfg.Repos})
}

func openTracker(deps integration.Deps) (tracker.Tracker, error) {
	cfg := config.SectionOf[*Config](deps.Config)
	return giteatracker.New(giteatracker.Options{
		URL: cfg.URL, Token: deps.Token, Repos: cfg.Repos, Label: cfg.Label, AllowedUsers: cfg.AllowedUsers,
	}), nil
}

func readWebhook(body []byte) (inbound.Hint, error) {
	var event struct {
		Repository struct {
			Name string `json:"full_name"`
		} `json:"repository"`
		Pull struct {
			Number int `json:"number"`
		} `json:"pull_request"`
		Issue struct {
			Number int       `json:"number"`
			Pull   *struct{} `json:"pull_request"`
		} `json:"issue"`
		// SHA is the commit of a status event, and After is the commit of a push event.
		SHA   string `json:"sha"`
		After string `json:"after"`
	}
	if json.Unmarshal(body, &event) != nil {
		return inbound.Hint{}, errors.New("the body is not JSON; set the webhook's content type to application/json")
	}
	if event.Issue.Number != 0 && event.Issue.Pull == nil {
		return inbound.Hint{Issues: true}, nil
	}
	return inbound.Hint{Code: &codehost.Hint{
		Repository: api.Qualify(event.Repository.Name),
		Number:     cmp.Or(event.Pull.Number, event.Issue.Number), Commit: cmp.Or(event.SHA, event.After),
	}}, nil
}

func examine(ctx context.Context, deps integration.Deps, findings integration.Findings) {
	cfg := config.SectionOf[*Config](deps.Config)
	client := api.Client{URL: cfg.URL, Token: deps.Token()}
	self, err := client.Self(ctx)
	if err != nil {
		findings.Fail("the token cannot be used", err.Error())
		return
	}
	findings.Pass("acts as " + self.Login)
	for _, name := range cfg.Repos {
		examineIssues(ctx, api.Repository{Client: client, Name: name}, cfg.Label, findings)
	}
}

func examineIssues(ctx context.Context, repo api.Repository, label string, findings integration.Findings) {
	details, err := repo.CheckWritable(ctx)
	if err == nil && !details.HasIssues {
		err = repo.Unusable("has issues turned off. Turn them on in its settings, or take it out of gitea.repos")
	}
	var doubtful []string
	if err == nil {
		doubtful, err = repo.Writers().Doubtful(ctx)
	}
	if err != nil {
		findings.Fail("the issues of "+repo.Name+" cannot be worked on", err.Error())
		return
	}
	findings.Pass("takes the issues of " + repo.Name + " that a writer labels " + label)
	if len(doubtful) > 0 {
		members := strings.Join(doubtful, ", ")
		findings.Warn("in "+repo.Name+", the labels and comments of these members do not count: "+members,
			"if one of them may push, add the token's user to the team that lets them, "+
				"or make it an administrator there")
	}
}
