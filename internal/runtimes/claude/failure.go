package claude

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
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

const (
	maxQuotedRunes = 500
	installAdvice  = "Install or update it with `npm install -g @anthropic-ai/claude-code`, and put it on OpenSwarm's PATH."
)

// codesByWords reads an error that comes with neither a code nor a status.
var codesByWords = []struct {
	code  string
	words *regexp.Regexp
}{
	{codeRateLimit, regexp.MustCompile(`(?i)rate.limit|usage limit|hit your .*limit|API Error: 429`)},
	{codeAuthentication, regexp.MustCompile(`(?i)invalid API key|not logged in|API Error: 40[13]`)},
	{codeBilling, regexp.MustCompile(`(?i)credit balance`)},
	{codeServer, regexp.MustCompile(`(?i)unable to connect|connection (error|refused)|request timed out|overloaded|API Error: 5\d\d`)},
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
	case status == http.StatusPaymentRequired:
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
	case result.Subtype == "error_max_budget_usd":
		return fail(agent.CapReached, "Claude Code stopped at its cap on cost.")
	case result.Subtype == "error_max_turns":
		return fail(agent.FailedWork, "Claude Code used all of its %d turns. If this recurs, split the task.", maxTurns)
	case result.Subtype == "error_max_structured_output_retries":
		return fail(agent.FailedWork, "Claude Code could not put its reply in the required form. If this recurs, give the role a stronger model.")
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
		return fail(agent.FailedWork, "The model declined the task. Reword it, or give the role another model.")
	}
	if e.processErr != nil {
		return fail(agent.FailedWork, "Claude Code failed after its reply: %v.\n%s", e.processErr, e.stderr)
	}
	return nil
}

func (e ending) withoutResult() *agent.Failure {
	if start, ok := errors.AsType[*proc.StartError](e.processErr); ok {
		return fail(agent.MissingProgram, "Claude Code cannot be started: %v. %s", start.Cause, installAdvice)
	}
	if e.trouble != nil {
		return e.explain(e.trouble)
	}
	if timeout, ok := errors.AsType[*proc.TimeoutError](e.processErr); ok {
		if timeout.Silent {
			return fail(agent.FailedWork, "Claude Code %v, and was stopped.", timeout)
		}
		return fail(agent.FailedWork, "Claude Code %v. If the task needs longer, raise the role's timeoutMs.", timeout)
	}
	exit, ok := errors.AsType[*proc.ExitError](e.processErr)
	// A shell gives 126 and 127 for what it cannot run, such as a launcher's missing target.
	if ok && (exit.Code == 126 || exit.Code == 127 || strings.Contains(e.stderr, "unknown option")) {
		return fail(agent.MissingProgram, "Claude Code is broken or too old. %s\n%s", installAdvice, e.stderr)
	}
	return fail(agent.FailedWork, "Claude Code ended without a result (%v).\n%s", cmp.Or[error](e.processErr, &proc.ExitError{}), e.stderr)
}

func (e ending) explain(trouble *apiError) *agent.Failure {
	switch trouble.cause() {
	case codeRateLimit:
		failure := fail(agent.RateLimited, "Claude Code has reached a rate limit (%s).", trouble)
		failure.ResetAt = e.resetAt
		return failure
	case codeAuthentication:
		if e.billing == config.BillingSubscription {
			return fail(agent.BadCredentials, "Claude Code's login is missing or was refused (%s). Run `claude` and log in, or set adapters.claude.billing to api.", trouble)
		}
		return fail(agent.BadCredentials, "Claude Code's API key is missing or was refused (%s). Set ANTHROPIC_API_KEY and restart OpenSwarm, or run `claude` and log in.", trouble)
	case codeBilling:
		return fail(agent.BadCredentials, "Claude Code's account cannot pay for the call (%s). Add credit to it, or change adapters.claude.billing.", trouble)
	case codeModelNotFound:
		return fail(agent.UnknownModel, "Claude Code has no access to a model named %q. Give the role one such as sonnet, opus or haiku.", e.model)
	case codeServer:
		return fail(agent.Outage, "Claude Code's provider is failing or out of reach (%s). If this lasts, check the network and ANTHROPIC_BASE_URL.", trouble)
	case codeOutputLimit:
		return fail(agent.FailedWork, "Claude Code's reply was cut off at the model's token limit. If this recurs, split the task.")
	}
	return fail(agent.FailedWork, "Claude Code failed: %s.\n%s", trouble, e.stderr)
}

func fail(kind agent.FailureKind, format string, args ...any) *agent.Failure {
	return &agent.Failure{Kind: kind, Message: strings.TrimSpace(fmt.Sprintf(format, args...))}
}
