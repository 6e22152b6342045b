package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/inbound"
	"github.com/openswarm/openswarm/internal/integration"
)

// Spec returns the entry for GitHub in the list of integrations.
func Spec() integration.Spec {
	return integration.Spec{
		Name: Info.Name, Title: Info.Title,
		NewSection:     func() config.Section { return &Config{} },
		TokenVariables: []string{"GITHUB_TOKEN", "GH_TOKEN"},
		IgnoredKeys:    []string{"checkInterval"},
		Subjects:       []string{Info.WatchSubject},
		OpenHost:       func(deps integration.Deps) (codehost.Host, error) { return open(deps) },
		Webhook: &inbound.Webhook{
			SignatureHeader: "X-Hub-Signature-256", SignaturePrefix: "sha256=", Read: readWebhook,
		},
		Doctor: examine,
		Setup: &integration.Setup{
			Pitch: "With GitHub, each result is a pull request. A classic token needs the scopes repo and workflow; " +
				"a fine-grained one\nmust " +
				"write Contents, Pull requests and Workflows, and read Actions and Commit statuses: " +
				"https://github.com/settings/tokens",
			URLFlag: integration.Flag{Name: "github-api-url", Usage: "the REST `base` of a GitHub Enterprise server"},
			Ask:     ask,
		},
	}
}

// Config is the block github of the config.
type Config struct {
	config.CodeHost
	APIURL string `yaml:"apiUrl"`
}

// Validate implements [config.Section].
func (c *Config) Validate(check config.Checker) { check.URL("apiUrl", c.APIURL) }

func open(deps integration.Deps) (*Client, error) {
	cfg := config.SectionOf[*Config](deps.Config)
	return NewClient(Options{APIURL: cfg.APIURL, Token: deps.Token, Watched: deps.Repos})
}

func readWebhook(body []byte) (inbound.Hint, error) {
	type numbered struct {
		Number int `json:"number"`
	}
	type onCommit struct {
		SHA string `json:"head_sha"`
	}
	var event struct {
		Repository struct {
			Name string `json:"full_name"`
		} `json:"repository"`
		Pull  numbered `json:"pull_request"`
		Issue numbered `json:"issue"`

		CheckRun    onCommit `json:"check_run"`
		CheckSuite  onCommit `json:"check_suite"`
		WorkflowRun onCommit `json:"workflow_run"`
		WorkflowJob onCommit `json:"workflow_job"`
		// SHA is the commit of a status, and After is the commit of a push.
		SHA   string `json:"sha"`
		After string `json:"after"`
	}
	if json.Unmarshal(body, &event) != nil {
		return inbound.Hint{}, errors.New("the body is not JSON; set the webhook's content type to application/json")
	}
	return inbound.Hint{Code: &codehost.Hint{
		Repository: event.Repository.Name,
		Number:     cmp.Or(event.Pull.Number, event.Issue.Number),
		Commit: cmp.Or(
			event.CheckRun.SHA, event.CheckSuite.SHA, event.WorkflowRun.SHA, event.WorkflowJob.SHA,
			event.SHA, event.After),
	}}, nil
}

func examine(ctx context.Context, deps integration.Deps, findings integration.Findings) {
	client, err := open(deps)
	var login string
	if err == nil {
		login, err = client.Login(ctx)
	}
	if err != nil {
		findings.Fail("the token cannot be used", err.Error())
		return
	}
	findings.Pass("acts as " + cmp.Or(login, "an app"))
}

func ask(ctx context.Context, iv integration.Interview) {
	var login string
	token := iv.ObtainToken(func(token string) error {
		client, err := NewClient(Options{APIURL: iv.URL(), Token: func() string { return token }})
		if err == nil {
			login, err = client.Login(ctx)
		}
		if codehost.IsKind(err, codehost.BadCredentials) {
			return integration.ErrTokenRefused
		}
		return err
	})
	if token == "" {
		return
	}
	iv.Tell("Pull requests will be by %s.", cmp.Or(login, "the token's app"))
	iv.SetToken("token", token)
	iv.Set("apiUrl", iv.URL())
}
