package gemini

import (
	"cmp"
	"errors"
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

// Gemini CLI's own exit statuses. After a refused request, it exits with the HTTP status less 256.
const (
	exitAuthentication = 41
	exitTurnLimit      = 53
	exitStatusOffset   = 256
)

const keyAdvice = "Set GEMINI_API_KEY and restart OpenSwarm. With a Code Assist licence, " +
	"run `gemini`, sign in with Google and set " + projectVariable + "."

var (
	statusWords = lazyregexp.New(`failed with status (\d{3})`)
	// Google answers a bad key with status 400, and a spending cap with 429.
	credentialsWords = lazyregexp.New(
		`(?i)API.key (not valid|expired|invalid|is missing)|spending cap|invalid_grant|default credentials`)

	// kindsByWords is for an error without a status. The first match counts.
	kindsByWords = []struct {
		kind  agent.FailureKind
		words *regexp.Regexp
	}{
		{agent.UnknownModel, regexp.MustCompile(`(?i)\bmodel.*(not found|does not exist)|entity was not found`)},
		{agent.RateLimited, regexp.MustCompile(`(?i)quota|exhausted|Retrying after`)},
		{
			agent.Outage,
			regexp.MustCompile(
				`(?i)fetch failed|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|timed out|premature close|terminated|Retrying with backoff`),
		},
	}
)

// ending is all that is known of a call once its process is gone.
type ending struct {
	*transcript
	processErr     error
	stderr         string
	model, billing string
}

// failure returns nil only if no signal speaks against the call.
func (e ending) failure() *agent.Failure {
	var exitCode int
	if exit, ok := errors.AsType[*proc.ExitError](e.processErr); ok {
		exitCode = exit.Code
	}
	_, timedOut := errors.AsType[*proc.TimeoutError](e.processErr)
	switch {
	case e.succeeded && e.trouble != "": // such as a loop that it broke off
		return harness.Fail(agent.FailedWork, "Gemini CLI stopped early: %s.", strings.TrimSuffix(e.trouble, "."))
	case e.succeeded && e.processErr != nil:
		return program.AfterReply(e.processErr, e.stderr)
	case e.succeeded:
		return nil
	case e.ineligible:
		return harness.Fail(agent.BadCredentials, "Google does not serve Gemini CLI for this login. %s", keyAdvice)
	case timedOut: // it gives a result even then
	case e.abandonedRetry != "":
		return e.refused(kindOf(e.abandonedRetry, 0), e.abandonedRetry)
	case exitCode == exitTurnLimit:
		return harness.Fail(agent.FailedWork, "Gemini CLI did not finish in %d turns. If this recurs, split the task.",
			maxTurns)
	case exitCode == exitAuthentication:
		return e.refused(agent.BadCredentials, cmp.Or(e.trouble, "it is not logged in, or has no key"))
	case e.ended && strings.Contains(e.stderr, "ModelNotFoundError"):
		return e.refused(agent.UnknownModel, e.trouble)
	case e.ended:
		return e.refused(kindOf(e.trouble, exitCode+exitStatusOffset), cmp.Or(e.trouble, "it gave no reason"))
	case e.session != "":
	case strings.Contains(e.stderr, "Error resuming session"):
		return harness.Fail(agent.LostSession, "Gemini CLI cannot continue the conversation.\n%s", e.stderr)
	case strings.Contains(e.stderr, "Unknown argument"):
		return program.Broken(e.stderr)
	}
	return program.WithoutResult(e.processErr, e.stderr)
}

// kindOf ignores a status that is not one of HTTP's errors.
func kindOf(words string, status int) agent.FailureKind {
	if found := statusWords().FindStringSubmatch(words); found != nil {
		status, _ = strconv.Atoi(found[1]) // three digits
	}
	if credentialsWords().MatchString(words) {
		return agent.BadCredentials
	}
	if status >= 400 {
		return agent.KindOfStatus(status)
	}
	for _, known := range kindsByWords {
		if known.words.MatchString(words) {
			return known.kind
		}
	}
	return agent.FailedWork
}

func (e ending) refused(kind agent.FailureKind, words string) *agent.Failure {
	refusal := harness.Refusal{Kind: kind, Words: words, Model: e.model, Remedy: keyAdvice}
	if e.billing == config.BillingSubscription {
		refusal.Remedy = "Run `gemini` and sign in with Google, or set adapters.gemini.billing to api."
	}
	if e.retryDelay > 0 {
		refusal.ResetAt = time.Now().Add(e.retryDelay)
	}
	return program.Refused(refusal)
}
