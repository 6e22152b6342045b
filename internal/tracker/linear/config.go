package linear

import (
	"strings"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/pkg/linear"
)

// everyMember stands in allowedUsers for all people in the workspace but its guests.
const everyMember = "*"

// Config is the block linear of the config.
type Config struct {
	APIKey config.Secret `yaml:"apiKey"`
	App    App           `yaml:"app"`
	// Teams are keys or ids.
	Teams config.OneOrMany `yaml:"teamId"`
	// AllowedUsers are e-mail addresses, user ids or "*". If there are none, the owner of APIKey is allowed.
	AllowedUsers config.OneOrMany `yaml:"allowedUsers"`
	Label        string           `yaml:"label"`
	APIURL       string           `yaml:"apiUrl"`
	States       StateNames       `yaml:"states"`
}

// App is the OAuth application as whose user OpenSwarm acts.
type App struct {
	ClientID     string        `yaml:"clientId"`
	ClientSecret config.Secret `yaml:"clientSecret"`
}

func (a App) isSet() bool { return a.ClientID != "" && a.ClientSecret != "" }

// StateNames overrides the names of a team's workflow states.
type StateNames struct {
	Todo       string `yaml:"todo"`
	InProgress string `yaml:"inProgress"`
	InReview   string `yaml:"inReview"`
	Done       string `yaml:"done"`
}

// On reports whether there is an API key or an app.
func (c *Config) On() bool { return c.APIKey != "" || c.App.isSet() }

// Validate implements [config.Section].
func (c *Config) Validate(check config.Checker) {
	c.Teams = config.SplitAtCommas(c.Teams...)
	c.AllowedUsers = config.SplitAtCommas(c.AllowedUsers...)
	check.URL("apiUrl", c.APIURL)
	switch {
	case !c.App.isSet() && c.App != App{}:
		check.Fail("app", "it needs both clientId and clientSecret; copy them from the app's page in Linear")
	case c.On() && len(c.Teams) == 0:
		check.Fail("", "teamId is missing; set it to the team's key, such as ENG")
	case !c.On() && len(c.Teams) > 0:
		check.Warn("", "apiKey is empty, so Linear is off")
	}
	for _, entry := range c.AllowedUsers {
		if !isAllowedUsersEntry(entry) {
			check.Fail("allowedUsers", "%q is not an e-mail address, a user id or \"*\"; "+
				"write the person's address, since people can change their names", entry)
		}
	}
}

func isAllowedUsersEntry(entry string) bool {
	mailbox, domain, _ := strings.Cut(entry, "@")
	return entry == everyMember || uuid.Validate(entry) == nil || (mailbox != "" && domain != "")
}

func (c *Config) keyClient() *linear.Client {
	return linear.NewClient(linear.Config{APIKey: string(c.APIKey), URL: c.APIURL})
}
