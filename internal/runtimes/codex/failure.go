package codex

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// Codex words its errors and gives no code, so these are all there is to go by.
var (
	statusWords   = lazyregexp.New(`(?:unexpected status|last status:) (\d{3})`)
	noCreditWords = lazyregexp.New(`(?i)quota exceeded|out of credits|spend (cap|limit)|upgrade to plus:|status 402`)
	noKeyWords    = lazyregexp.New("Missing environment variable: `(\\w+)`")
	cutOffWords   = lazyregexp.New(`Incomplete response returned|ran out of room`)
	lostWords     = lazyregexp.New(`thread/resume|no rollout found`)
	settingsWords = lazyregexp.New(`Error loading config|Model provider .* not found`)
	resetWords    = lazyregexp.New(`(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)`)

	// kindsByWords is in order: the first match counts.
	kindsByWords = []struct {
		kind  agent.FailureKind
		words *regexp.Regexp
	}{
		{agent.RateLimited, regexp.MustCompile(`(?i)usage limit|rate.limit`)},
		{agent.BadCredentials, regexp.MustCompile(`(?i)not logged in|could not be refreshed|sign in again`)},
		{agent.UnknownModel, regexp.MustCompile(`(?i)model\b.*(does not exist|is not supported)|model.not.found`)},
		{
			agent.Outage,
			regexp.MustCompile(
				`(?i)high demand|capacity|overloaded|connection failed|error sending request|stream disconnected|timed out`),
		},
	}
)

// ending is all that is known of a call once its process is gone.
type ending struct {
	*transcript
	processErr     error
	stderr         string
	model, billing string
	// zone is the TZ in which Codex tells the time.
	zone string
}

// failure returns nil only if the turn completed and the process ended well.
func (e ending) failure() *agent.Failure {
	switch {
	case e.completed && e.processErr == nil:
		return nil
	case e.completed:
		return program.AfterReply(e.processErr, e.stderr)
	case e.ended, kindOf(e.trouble) != agent.FailedWork:
		return e.explain()
	case e.thread != "":
		return program.WithoutResult(e.processErr, e.stderr)
	}
	return e.beforeThread()
}

// beforeThread explains a process that ended before any work, and said why only on standard error.
func (e ending) beforeThread() *agent.Failure {
	switch {
	case strings.Contains(e.stderr, "MCP servers failed"):
		return harness.Fail(agent.MissingProgram,
			"Codex cannot start one of its MCP servers. Correct it under mcpServers, or take it off the role's list.\n%s",
			e.stderr)
	case lostWords().MatchString(e.stderr):
		return harness.Fail(agent.LostSession, "Codex cannot continue the conversation.\n%s", e.stderr)
	case strings.Contains(e.stderr, "unexpected argument"):
		return program.Broken(e.stderr)
	case strings.Contains(e.stderr, "project config"): // one repository must not pause Codex for all
		return harness.Fail(agent.FailedWork,
			"Codex refuses the repository's settings. Correct them, or turn off trustAgentConfig.\n%s", e.stderr)
	case settingsWords().MatchString(e.stderr):
		return harness.Fail(agent.MissingProgram,
			"Codex refuses its settings. Correct the provider in your own config.toml, or update Codex.\n%s", e.stderr)
	}
	return program.WithoutResult(e.processErr, e.stderr)
}

func kindOf(trouble string) agent.FailureKind {
	if noCreditWords().MatchString(trouble) || noKeyWords().MatchString(trouble) {
		return agent.BadCredentials
	}
	if cutOffWords().MatchString(trouble) {
		return agent.FailedWork
	}
	if found := statusWords().FindStringSubmatch(trouble); found != nil {
		status, _ := strconv.Atoi(found[1]) // three digits
		return agent.KindOfStatus(status)
	}
	for _, known := range kindsByWords {
		if known.words.MatchString(trouble) {
			return known.kind
		}
	}
	return agent.FailedWork
}

func (e ending) explain() *agent.Failure {
	kind := kindOf(e.trouble)
	if kind == agent.FailedWork && cutOffWords().MatchString(e.trouble) {
		return program.CutOff()
	}
	return program.Refused(harness.Refusal{
		Kind: kind, Words: e.trouble, Model: e.model, Remedy: e.credentialsAdvice(), ResetAt: resetIn(e.trouble, e.zone),
	})
}

func (e ending) credentialsAdvice() string {
	switch missing := noKeyWords().FindStringSubmatch(e.trouble); {
	case noCreditWords().MatchString(e.trouble):
		return "Add credit to the account, or change adapters.codex.billing."
	case missing != nil:
		return "Set " + missing[1] +
			", name it in adapters.codex.env, set adapters.codex.billing to api, and restart OpenSwarm."
	case e.billing == config.BillingSubscription:
		return "Run `codex login`, or set adapters.codex.billing to api."
	}
	return "Set OPENAI_API_KEY and restart OpenSwarm, or run `codex login`."
}

// resetIn returns the time that a refusal names, or zero. Codex leaves out the
// seconds, and the date if it is today's.
func resetIn(trouble, zone string) time.Time {
	found := resetWords().FindStringSubmatch(trouble)
	if found == nil {
		return time.Time{}
	}
	location, err := time.LoadLocation(zone)
	if zone == "" || err != nil {
		location = time.Local
	}
	date := time.Now().In(location).Format("Jan 2 2006")
	if found[1] != "" {
		date = found[1] + " " + found[2]
	}
	reset, err := time.ParseInLocation("Jan 2 2006 3:04 PM", date+" "+found[3], location)
	if err != nil {
		return time.Time{}
	}
	return reset.Add(time.Minute)
}
