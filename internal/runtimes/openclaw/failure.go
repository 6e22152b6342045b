package openclaw

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// OpenClaw words its errors and gives no code, so these are all there is to go by.
var (
	statusWords   = lazyregexp.New(`^(\d{3})\b|HTTP (\d{3})\b`)
	noCreditWords = lazyregexp.New(
		`(?i)insufficient.quota|exceeded your current quota|billing error|API key not valid`)
	noLockWords = lazyregexp.New(`failed to acquire .* ownership \| unable to open database file`)
	resetWords  = lazyregexp.New(`Retry-After: (\d+) seconds`)
	tooOldWords = lazyregexp.New(
		`(?i)unknown (option|command)|too many arguments|does not recognize|invalid config|config (is )?invalid|Node\.js .* is required`)

	// kindsByWords is in order: the first match counts.
	kindsByWords = []struct {
		kind  agent.FailureKind
		words *regexp.Regexp
	}{
		{agent.BadCredentials, regexp.MustCompile(`(?i)no api key|authentication failed|no .*authentication source`)},
		{agent.UnknownModel, regexp.MustCompile(`(?i)unknown model|model\b.*(not found|does not exist)`)},
		{agent.RateLimited, regexp.MustCompile(`(?i)rate.limit|usage limit`)},
		{
			agent.Outage,
			regexp.MustCompile(
				`(?i)connection (error|refused)|fetch failed|network|overloaded|request timed out|ECONN|ENOTFOUND|EAI_AGAIN`),
		},
	}
)

// ending is all that is known of a call once its process is gone.
type ending struct {
	*transcript
	processErr error
	chosen     choice
	// overdue is set if the call outlasted OpenClaw's own timeout, which its result need not show.
	overdue error
}

// failure returns nil only if no signal speaks against the call.
func (e ending) failure() *agent.Failure {
	stderr, said := e.complaints.String(), e.result.Error.Message
	switch succeeded := e.result.Status == "ok"; {
	case succeeded && e.cutOff:
		return program.CutOff()
	case succeeded && e.processErr != nil:
		return program.AfterReply(e.processErr, stderr)
	case succeeded:
		return nil
	case e.overdue != nil && e.result.Status != "" && !statusWords().MatchString(e.trouble):
		return program.WithoutResult(e.overdue, stderr)
	case e.trouble != "" && (e.gaveUp || e.result.Status != ""):
		return e.refused(e.trouble, said)
	case strings.Contains(said+stderr, lockFolder()), noLockWords().MatchString(said):
		return harness.Fail(agent.MissingProgram,
			"OpenClaw must be able to write to %s. Under Landlock, add that to sandbox.write, or install bubblewrap.",
			lockFolder())
	case kindOf(said) == agent.FailedWork && tooOldWords().MatchString(said+stderr):
		return harness.Fail(agent.MissingProgram, "OpenClaw refuses to start. Correct the provider in your openclaw.json, "+
			"or update it with `npm install -g openclaw` on Node 24.\n%s", cmp.Or(stderr, said))
	case e.result.Status != "":
		return e.refused(cmp.Or(said, "it gave no reason"), "")
	}
	return program.WithoutResult(e.processErr, stderr)
}

func kindOf(words string) agent.FailureKind {
	if noCreditWords().MatchString(words) || agent.LacksCredit(words) {
		return agent.BadCredentials
	}
	if found := statusWords().FindStringSubmatch(words); found != nil {
		status, _ := strconv.Atoi(found[1] + found[2]) // three digits
		return agent.KindOfStatus(status)
	}
	for _, known := range kindsByWords {
		if known.words.MatchString(words) {
			return known.kind
		}
	}
	return agent.FailedWork
}

// refused goes by the provider's words, and where those say nothing, by OpenClaw's summary of them.
func (e ending) refused(words, summary string) *agent.Failure {
	refusal := harness.Refusal{
		Kind: kindOf(words), Words: words, Model: e.chosen.reference(), Remedy: e.credentialsAdvice(),
	}
	if refusal.Kind == agent.FailedWork && !statusWords().MatchString(words) {
		refusal.Kind = kindOf(summary)
	}
	wait := e.retryDelay
	if found := resetWords().FindStringSubmatch(words); found != nil {
		wait, _ = time.ParseDuration(found[1] + "s") // zero is no reset
	}
	if wait > 0 {
		refusal.ResetAt = time.Now().Add(wait)
	}
	return program.Refused(refusal)
}

func (e ending) credentialsAdvice() string {
	const advice = "Check the account's credit, or set %s and restart OpenSwarm. OpenClaw's stored logins and keys are not used."
	if known := e.chosen.knownKeyVariables(); len(known) > 0 {
		return fmt.Sprintf(advice, known[0])
	}
	return fmt.Sprintf(advice, cmp.Or(strings.Join(e.chosen.wantedKeyVariables(), ""), "the provider's key variable")+
		", name it in adapters.openclaw.env,")
}
