package gemini

import (
	"cmp"
	"slices"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// api is a Google API that takes a key.
type api struct {
	url, urlVariable string
	// keyVariables starts with the one that Gemini CLI reads.
	keyVariables []string
}

// apis go by the way to pay.
var apis = map[string]api{
	authKey:    {"https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", keyVariables},
	authVertex: {"https://aiplatform.googleapis.com", "GOOGLE_VERTEX_BASE_URL", []string{"GOOGLE_API_KEY"}},
}

// keyVariable returns the one that holds the key for a way to pay, or "".
func (u user) keyVariable(auth string) string {
	names := apis[auth].keyVariables
	return harness.FirstSet(u.env.ForChild(names...), names...)
}

func (u user) route(billing string) harness.Route {
	auth := u.authType(billing)
	base, variable := u.env[apis[auth].urlVariable], u.keyVariable(auth)
	switch {
	case auth == authLogin:
		codeAssist := cmp.Or(u.env["CODE_ASSIST_ENDPOINT"], "https://cloudcode-pa.googleapis.com")
		return harness.Direct(slices.Concat(harness.GoogleSignInHosts, []string{codeAssist})...)
	case variable != "":
		return harness.Through(cmp.Or(base, apis[auth].url), u.env[variable])
	case auth == authVertex:
		return harness.Direct(append(harness.VertexHosts(u.env["GOOGLE_CLOUD_LOCATION"]), base)...)
	}
	return harness.Direct(base) // without a key, only a server of the user's own can answer
}
