package gitea

import (
	"cmp"
	"context"
	"net/http"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
	"github.com/openswarm/openswarm/internal/integration"
)

func ask(ctx context.Context, iv integration.Interview) {
	client := api.Client{URL: askURL(iv)}
	if client.URL == "" {
		return
	}
	var self api.User
	var repositories []integration.Option
	client.Token = iv.ObtainToken(func(token string) (err error) {
		self, repositories, err = tryToken(ctx, api.Client{URL: client.URL, Token: token})
		return err
	})
	if client.Token == "" {
		return
	}
	name := iv.Pick("Repository", repositories)
	if name == "" {
		return
	}
	if _, err := (api.Repository{Client: client, Name: name}).CheckWritable(ctx); err != nil {
		iv.Tell("Before work on %s can start: %v", name, err)
	}
	label := cmp.Or(iv.Ask("Take the issues that a writer gives this label", defaultLabel), defaultLabel)
	iv.Set("url", client.URL)
	iv.SetToken("token", client.Token)
	iv.SetList("repos", []string{name})
	iv.Set("label", label)
	iv.Tell("Issues labelled %s will come from %s, and pull requests will be by %s.", label, name, self.Login)
}

// askURL returns "" if Gitea is left out. It spares the question to those who show no sign of having a server.
func askURL(iv integration.Interview) string {
	address := iv.URL()
	if address == "" && iv.Env()[tokenVariable] != "" {
		address = iv.Ask("The address of your Gitea or Forgejo server", "")
	}
	address = tidyURL(address)
	if address == "" {
		iv.LeaveOut("there is no --gitea-url")
		return ""
	}
	if err := config.CheckURL(address); err != nil {
		iv.LeaveOut(err.Error())
		return ""
	}
	return address
}

// tryToken returns the token's user, and the repositories to which that user may push.
func tryToken(ctx context.Context, client api.Client) (api.User, []integration.Option, error) {
	self, err := client.Self(ctx)
	if codehost.StatusOf(err) == http.StatusUnauthorized {
		return self, nil, integration.ErrTokenRefused
	}
	if err != nil {
		return self, nil, err
	}
	repositories, err := client.Repositories(ctx)
	var options []integration.Option
	for _, repository := range repositories {
		if repository.Permissions.Push && !repository.Archived {
			options = append(options, integration.Option{Value: repository.FullName, Label: repository.FullName})
		}
	}
	return self, options, err
}
