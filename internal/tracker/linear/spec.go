package linear

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/inbound"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

// maxWebhookAge is what Linear allows for the timestamp of a delivery.
const maxWebhookAge = time.Minute

// Spec returns the entry for Linear in the list of integrations.
func Spec() integration.Spec {
	return integration.Spec{
		Name: Name, Title: "Linear",
		NewSection:     func() config.Section { return &Config{} },
		TokenVariables: []string{"LINEAR_API_KEY"},
		ProjectKey:     "linearProject",
		OpenTracker: func(deps integration.Deps) (tracker.Tracker, error) {
			return Open(*config.SectionOf[*Config](deps.Config), deps.Tokens, deps.Secrets), nil
		},
		Webhook: &inbound.Webhook{SignatureHeader: "Linear-Signature", Read: readWebhook},
		Doctor:  examine,
		Setup: &integration.Setup{
			Pitch: "With Linear, a team's open issues become tasks, each of which you approve first.\n" +
				"Create a personal API key there, under Settings > Security & access.",
			ChoiceFlag: integration.Flag{
				Name: "linear-team", Usage: "the `key` of the team whose issues to take (default the only one)",
			},
			URLFlag: integration.Flag{Name: "linear-api-url", Usage: "the GraphQL `endpoint`, if not Linear's own"},
			Ask:     ask,
		},
	}
}

func readWebhook(body []byte) (inbound.Hint, error) {
	var event struct {
		SentAt int64 `json:"webhookTimestamp"`
	}
	if json.Unmarshal(body, &event) != nil || time.Since(time.UnixMilli(event.SentAt)).Abs() > maxWebhookAge {
		return inbound.Hint{}, errors.New(
			"webhookTimestamp is missing or more than a minute off; check this machine's clock")
	}
	return inbound.Hint{Issues: true}, nil
}

func ask(ctx context.Context, iv integration.Interview) {
	var teams []integration.Option
	token := iv.ObtainToken(func(token string) (err error) {
		teams, err = visibleTeams(ctx, linear.NewClient(linear.Config{APIKey: token, URL: iv.URL()}))
		return err
	})
	if token == "" {
		return
	}
	team := iv.Pick("Team", teams)
	if team == "" {
		return
	}
	cfg := Config{APIKey: config.Secret(token), Teams: config.OneOrMany{team}, APIURL: iv.URL()}
	if err := New(cfg).checkAccess(ctx); err != nil {
		iv.Tell("Before work on %s can start: %v", team, err)
	}
	iv.SetToken("apiKey", token)
	iv.Set("teamId", team)
	iv.Set("label", iv.Ask("Take only the issues with this label", ""))
	iv.Set("apiUrl", iv.URL())
	iv.Tell("Issues will come from %s.", team)
	iv.Tell("To let people delegate issues to OpenSwarm under its own name, have an admin create its app:\n  %s\n"+
		"Then set linear.app.clientId and linear.app.clientSecret in the config, and run `openswarm doctor`.",
		linear.NewAppURL("OpenSwarm", "https://github.com/openswarm/openswarm"))
}

// visibleTeams fails unless the client's key can see a team.
func visibleTeams(ctx context.Context, client *linear.Client) ([]integration.Option, error) {
	teams, err := client.VisibleTeams(ctx)
	if failure, ok := errors.AsType[*linear.Error](err); ok && failure.Kind == linear.BadCredentials {
		return nil, integration.ErrTokenRefused
	}
	if err == nil && len(teams) == 0 {
		return nil, errors.New("the key can see no team; create one that can")
	}
	var options []integration.Option
	for _, team := range teams {
		options = append(options, integration.Option{Value: team.Key, Label: team.Key + ", " + team.Name})
	}
	return options, err
}
