package modelgateway

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// route is a kind of request that a model call needs.
type route struct {
	method string
	// path matches what follows the provider's base URL.
	path *regexp.Regexp
	// read is nil for a request that costs nothing.
	read eventReader
}

var routes = sync.OnceValue(func() []route {
	const (
		name    = `\w[\w.@-]*`
		version = `(/v\d\w*)?`
		// Azure names a deployment, and Vertex AI a project.
		openAI = `(/openai)?` + version + `(/deployments/` + name + `)?`
		google = version + `(/projects/` + name + `/locations/` + name + `)?(/publishers/google)?/models/` + name
	)
	post := func(path string, read eventReader) route {
		return route{http.MethodPost, regexp.MustCompile("^" + path + "$"), read}
	}
	return []route{
		post(version+`/messages`, readAnthropic),
		post(openAI+`/responses(/compact)?`, readResponses),
		post(openAI+`(`+chatPath+`|/embeddings)`, readChat),
		post(google+`:(generateContent|streamGenerateContent)`, readGoogle),
		post(`/api/chat`, readOllama),
		post(`(`+version+`/messages/count_tokens|`+google+`:countTokens|/api/show)`, nil),
		{http.MethodGet, regexp.MustCompile(`^(` + openAI + `/models(/` + name + `)?|/api/tags)$`), nil},
	}
})

const chatPath = "/chat/completions"

// findRoute returns nil for any other request, such as one for the provider's files, batches or accounts.
func findRoute(method, path string) *route {
	all := routes()
	i := slices.IndexFunc(all, func(r route) bool { return r.method == method && r.path.MatchString(path) })
	if i < 0 {
		return nil
	}
	return &all[i]
}

// modelInPath returns the model that Google's protocol names there, or "".
func modelInPath(path string) string {
	_, call, _ := strings.Cut(path, "/models/")
	model, _, _ := strings.Cut(call, ":")
	return model
}
