package copilot

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// kindsByType maps Copilot CLI's own error types to kinds of failure, for errors that are not the work's fault.
var kindsByType = map[string]agent.FailureKind{
	"rate_limit": agent.RateLimited, "quota": agent.BadCredentials,
	"authentication": agent.BadCredentials, "authorization": agent.BadCredentials, "policy": agent.BadCredentials,
}

// kindsByWords is for an error with neither a type nor a status. The first match counts.
var kindsByWords = []struct {
	kind  agent.FailureKind
	words *regexp.Regexp
}{
	{
		agent.Outage,
		regexp.MustCompile(
			`(?i)error sending request|network fetch failed|could not connect|timed out|connection (closed|refused|reset)|\b(HTTP|status:?) \(?5\d\d`),
	},
	{
		agent.UnknownModel,
		regexp.MustCompile(`(?i)model\b.* is not (available|supported)|requires? an explicit model|no supported model`),
	},
	{
		agent.BadCredentials,
		regexp.MustCompile(
			`(?i)no authentication information|could not be validated|authentication failed|classic personal access token|failed to load models|requires a local model provider`),
	},
}

// apiError is a request to the provider that failed. Any field may be missing.
type apiError struct {
	Type    string `json:"errorType"`
	Status  int    `json:"statusCode"`
	Message string `json:"message"`
}

func (e *apiError) String() string {
	if e.Status == 0 || strings.Contains(e.Message, strconv.Itoa(e.Status)) {
		return cmp.Or(e.Message, "no reason given")
	}
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.Status, e.Message), ": ")
}

func (e *apiError) kind() agent.FailureKind {
	if kind, known := kindsByType[e.Type]; known {
		return kind
	}
	if agent.LacksCredit(e.Message) {
		return agent.BadCredentials
	}
	// GitHub answers a model outside the plan as a bad request.
	if e.Status >= http.StatusBadRequest && !strings.Contains(e.Message, "model is not supported") {
		return agent.KindOfStatus(e.Status)
	}
	for _, known := range kindsByWords {
		if known.words.MatchString(e.Message) {
			return known.kind
		}
	}
	return agent.FailedWork
}

// ending is all that is known of a call once its process is gone.
type ending struct {
	*transcript
	processErr     error
	stderr         string
	model, billing string
	cutOff         bool
}

// failure returns nil only if no signal speaks against the call.
func (e ending) failure() *agent.Failure {
	switch {
	case e.trouble != nil && (e.ended || e.trouble.kind() != agent.FailedWork):
		return e.refused(e.trouble)
	case e.ended && e.cutOff:
		return program.CutOff()
	case e.succeeded && e.processErr == nil:
		return nil
	case e.ended:
		return harness.Fail(agent.FailedWork, "Copilot CLI failed and gave no reason (%v).\n%s",
			cmp.Or[error](e.processErr, &proc.ExitError{}), e.stderr)
	case strings.Contains(e.stderr, "No session, task, or name matched"),
		strings.Contains(e.stderr, "Session file is corrupted"):
		return harness.Fail(agent.LostSession, "Copilot CLI cannot continue the conversation.\n%s", e.stderr)
	case strings.Contains(e.stderr, "unexpected argument"), strings.Contains(e.stderr, "unknown option"),
		strings.Contains(e.stderr, "no platform package"):
		return program.Broken(e.stderr)
	}
	// What goes wrong before the first request is said only on standard error, followed by advice of its own.
	if _, exited := errors.AsType[*proc.ExitError](e.processErr); exited &&
		(&apiError{Message: e.stderr}).kind() != agent.FailedWork {
		return e.refused(&apiError{Message: ownAdvice().ReplaceAllString(e.stderr, "")})
	}
	return program.WithoutResult(e.processErr, e.stderr)
}

// ownAdvice would have the user set GITHUB_TOKEN, which Copilot CLI never gets.
var ownAdvice = lazyregexp.New(`(?s)\n(Copilot can be authenticated|To authenticate|To resolve this).*`)

func (e ending) refused(trouble *apiError) *agent.Failure {
	refusal := harness.Refusal{
		Kind: trouble.kind(), Words: trouble.String(), Model: e.model, ResetAt: resetIn(trouble.Message),
	}
	switch {
	case trouble.Type == "quota", trouble.Status == http.StatusPaymentRequired, agent.LacksCredit(trouble.Message):
		refusal.Remedy = "Add credit to the account, or wait for its next allowance."
	case e.billing == config.BillingSubscription:
		refusal.Remedy = "Run " + logIn + ". A login in a keychain is out of the sandbox's reach."
	default:
		refusal.Remedy = "Set " + baseURLVariable + " and COPILOT_PROVIDER_API_KEY and restart OpenSwarm, or run " + logIn +
			"."
	}
	return program.Refused(refusal)
}

var (
	resetAfter = lazyregexp.New(`reset in (?:(\d+) hours?)? ?(?:(\d+) minutes?)?`)
	resetOn    = lazyregexp.New(`reset on (\w+ \d+, \d{4} at \d+:\d\d).([AP]M)`)
)

// resetIn returns the time that GitHub's refusal names, or zero. It is in UTC, and leaves out the seconds.
func resetIn(message string) time.Time {
	if found := resetAfter().FindStringSubmatch(message); found != nil {
		wait, _ := time.ParseDuration("0" + found[1] + "h0" + found[2] + "m") // zero is a minute
		return time.Now().Add(wait + time.Minute)
	}
	if found := resetOn().FindStringSubmatch(message); found != nil {
		if reset, err := time.Parse("January 2, 2006 at 3:04PM", found[1]+found[2]); err == nil {
			return reset.Add(time.Minute)
		}
	}
	return time.Time{}
}
