package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

const (
	homeVariable    = "GEMINI_CLI_HOME"
	projectVariable = "GOOGLE_CLOUD_PROJECT"
)

// Gemini CLI's names for the ways to pay.
const (
	authLogin  = "oauth-personal"
	authKey    = "gemini-api-key"
	authVertex = "vertex-ai"
)

var (
	keyVariables = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}
	// providerVariables choose the provider and its address.
	providerVariables = []string{
		"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT", "GOOGLE_GENAI_API_VERSION",
		projectVariable, "GOOGLE_CLOUD_LOCATION",
	}
)

// user is what the user's own Gemini CLI is set up with.
type user struct {
	// home has the folder .gemini.
	home string
	// env lies over the user's .gemini/.env, as it does for Gemini CLI.
	env               config.Env
	model, chosenAuth string
	loggedIn          bool
}

func readUser(env config.Env) (user, error) {
	u := user{home: cmp.Or(env[homeVariable], env["HOME"], "/")}
	settings, err := harness.ReadSettings[struct {
		Model    struct{ Name string }
		Security struct{ Auth struct{ SelectedType string } }
	}](filepath.Join(u.home, settingsFile))
	if err != nil {
		return u, err
	}
	u.env, err = harness.ReadEnvUnder(env, filepath.Join(u.home, ".gemini", ".env"))
	if err != nil {
		return u, err
	}
	u.model, u.chosenAuth = cmp.Or(u.env["GEMINI_MODEL"], settings.Model.Name), settings.Security.Auth.SelectedType
	if u.chosenAuth == "" && u.env["GOOGLE_GENAI_USE_VERTEXAI"] == "true" {
		u.chosenAuth = authVertex
	}
	_, err = os.Stat(filepath.Join(u.home, loginFile))
	u.loggedIn = err == nil
	return u, nil
}

// hasLicence reports whether the user names a Cloud project, as a Code Assist licence needs.
// Since June 2026, Google refuses Gemini CLI the logins of individuals, who have none.
func (u user) hasLicence() bool { return u.env[projectVariable] != "" }

// billing is what pays unless the config says. A login stays on disk after the user has chosen another way.
func (u user) billing() string {
	choseLogin := u.loggedIn && cmp.Or(u.chosenAuth, authLogin) == authLogin
	if choseLogin && (u.hasLicence() || u.keyVariable(authKey) == "") {
		return config.BillingSubscription
	}
	return config.BillingAPI
}

func (u user) authType(billing string) string {
	switch {
	case billing == config.BillingSubscription:
		return authLogin
	case u.chosenAuth == authVertex:
		return authVertex
	}
	return authKey
}

// environment has no key, even if the settings name one.
func (r Runtime) environment(user user) []string {
	names := slices.DeleteFunc(slices.Concat(r.Settings.Env, providerVariables), func(name string) bool {
		return slices.Contains(keyVariables, name)
	})
	env := append(user.env.ForChild(names...),
		homeVariable+"="+r.Site.StateDir,
		// A second process would cost 600 MB, and would read the repository's settings.
		"GEMINI_CLI_NO_RELAUNCH=true",
		// Without these it would wait for a login in the browser, or look in the user's keychain.
		"NO_BROWSER=true", "GEMINI_FORCE_FILE_STORAGE=true",
	)
	if !r.Site.Sandboxed { // a failed request leaves the whole conversation there
		env = append(env, "TMPDIR="+filepath.Join(r.Site.StateDir, tmpFolder))
	}
	if r.Site.TrustAgentConfig {
		env = append(env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	}
	return env
}

// Account says what would pay for a call.
func (r Runtime) Account() (harness.Account, error) {
	user, err := readUser(r.Site.Env)
	account := harness.Account{Program: program, Remedy: keyAdvice}
	billing := cmp.Or(r.Settings.Billing, user.billing())
	switch auth := user.authType(billing); {
	case auth == authLogin && user.loggedIn:
		account.Payer = harness.Login
		if !user.hasLicence() {
			account.Doubt = "Google refuses Gemini CLI a login without a Code Assist licence"
		}
	case auth == authVertex:
		account.Payer = "Vertex AI"
	default:
		account.Payer = user.keyVariable(auth)
	}
	return account, err
}
