package claude

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// Claude Code's names for the ways in which a request fails.
const (
	codeRateLimit      = "rate_limit"
	codeAuthentication = "authentication_failed"
	codeBilling        = "billing_error"
	codeModelNotFound  = "model_not_found"
	codeServer         = "server_error"
	codeOutputLimit    = "max_output_tokens"
	codeUnknown        = "unknown"
)

const maxQuotedRunes = 500

// codesByWords reads an error that comes with neither a code nor a status.
var codesByWords = []struct {
	code  string
	words *regexp.Regexp
}{
	{codeRateLimit, regexp.MustCompile(`(?i)rate.limit|usage limit|hit your .*limit|API Error: 429`)},
	{codeAuthentication, regexp.MustCompile(`(?i)invalid API key|not logged in|API Error: 40[13]`)},
	{
		codeServer,
		regexp.MustCompile(`(?i)unable to connect|connection (error|refused)|request timed out|overloaded|API Error: 5\d\d`),
	},
}

// apiError is a request to the provider that failed. Any field may be missing.
type apiError struct {
	code   string
	status int
	text   string
}

func (e *apiError) String() string {
	switch {
	case e.text != "":
		return fmt.Sprintf("%.*s", maxQuotedRunes, strings.TrimSuffix(e.text, "."))
	case e.status != 0:
		return fmt.Sprintf("HTTP %d", e.status)
	case e.code == codeUnknown:
		return "no answer"
	}
	return strings.ReplaceAll(cmp.Or(e.code, "no reason given"), "_", " ")
}

// cause returns the code that all the signals together point to.
func (e *apiError) cause() string {
	switch e.code {
	case codeRateLimit, codeAuthentication, codeBilling, codeModelNotFound, codeServer, codeOutputLimit:
		return e.code
	}
	switch status := e.status; {
	case status == http.StatusTooManyRequests:
		return codeRateLimit
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return codeAuthentication
	case status == http.StatusPaymentRequired, agent.LacksCredit(e.text):
		return codeBilling
	case status == http.StatusNotFound:
		return codeModelNotFound
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return codeServer
	case status != 0:
		return e.code
	}
	for _, known := range codesByWords {
		if known.words.MatchString(e.text) {
			return known.code
		}
	}
	if e.code == codeUnknown { // without a status, nothing answered
		return codeServer
	}
	return e.code
}

// ending is all that is known of a call once its process is gone.
type ending struct {
	*transcript
	processErr     error
	stderr         string
	model, billing string
}

// failure returns nil only if no signal speaks against the call.
func (e ending) failure() *agent.Failure {
	if e.result == nil {
		return e.withoutResult()
	}
	result := e.result
	switch {
	case strings.HasPrefix(result.StartupFailure, "resume"):
		return harness.Fail(agent.LostSession, "Claude Code cannot continue the conversation: %s",
			strings.Join(result.Errors, "; "))
	case result.Subtype == "error_max_budget_usd":
		return harness.Fail(agent.CapReached, "Claude Code stopped at its cap on cost.")
	case result.Subtype == "error_max_turns":
		return harness.Fail(agent.FailedWork, "Claude Code used all of its %d turns. If this recurs, split the task.",
			maxTurns)
	case result.Subtype == "error_max_structured_output_retries":
		return harness.Fail(agent.FailedWork,
			"Claude Code could not put its reply in the required form. If this recurs, give the role a stronger model.")
	case result.IsError, result.Subtype != "success", result.Status != 0, e.trouble != nil && e.trouble.text != "":
		trouble := *cmp.Or(e.trouble, &apiError{})
		trouble.status = cmp.Or(result.Status, trouble.status)
		trouble.text = cmp.Or(strings.Join(result.Errors, "; "), result.Text, trouble.text)
		return e.explain(&trouble)
	}
	switch cmp.Or(result.StopReason, e.stopReason) {
	case "max_tokens", "model_context_window_exceeded":
		return e.explain(&apiError{code: codeOutputLimit})
	case "refusal":
		return harness.Fail(agent.FailedWork, "The model declined the task. Reword it, or give the role another model.")
	}
	if e.processErr != nil {
		return program.AfterReply(e.processErr, e.stderr)
	}
	return nil
}

func (e ending) withoutResult() *agent.Failure {
	switch {
	case e.trouble != nil:
		return e.explain(e.trouble)
	case strings.Contains(e.stderr, "unknown option"):
		return program.Broken(e.stderr)
	}
	return program.WithoutResult(e.processErr, e.stderr)
}

func (e ending) explain(trouble *apiError) *agent.Failure {
	switch trouble.cause() {
	case codeRateLimit:
		failure := harness.Fail(agent.RateLimited, "Claude Code has reached a rate limit (%s).", trouble)
		failure.ResetAt = e.resetAt
		return failure
	case codeAuthentication:
		if e.billing == config.BillingSubscription {
			return harness.Fail(agent.BadCredentials, "Claude Code's login is missing or was refused (%s). "+
				"Run `claude` and log in, or set adapters.claude.billing to api.", trouble)
		}
		return harness.Fail(agent.BadCredentials, "Claude Code's API key is missing or was refused (%s). "+
			"Set ANTHROPIC_API_KEY and restart OpenSwarm, or run `claude` and log in.", trouble)
	case codeBilling:
		return harness.Fail(agent.BadCredentials, "Claude Code's account cannot pay for the call (%s). Add credit to it, "+
			"raise its limit, or change adapters.claude.billing.", trouble)
	case codeModelNotFound:
		return harness.Fail(agent.UnknownModel,
			"Claude Code has no access to a model named %q. Give the role one such as sonnet, opus or haiku.", e.model)
	case codeServer:
		return harness.Fail(agent.Outage,
			"Claude Code's provider is failing or out of reach (%s). If this lasts, check the network and ANTHROPIC_BASE_URL.",
			trouble)
	case codeOutputLimit:
		return program.CutOff()
	}
	return harness.Fail(agent.FailedWork, "Claude Code failed: %s.\n%s", trouble, e.stderr)
}
