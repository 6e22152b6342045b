package guard

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	betterleaks "github.com/betterleaks/betterleaks/config"
	"github.com/pelletier/go-toml/v2"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// tokenRule describes one shape of token.
type tokenRule struct {
	// name is what a refusal calls the token, with its article.
	name string
	// keywords are in lower case. The pattern is compiled and run only where one of them occurs.
	keywords []string
	pattern  func() *regexp.Regexp
	// certain says that the shape is proof enough, but for a placeholder. Any other match is passed over
	// if it may be a name, lies amid encoded data, or has fewer bits for each character than minEntropy.
	certain    bool
	minEntropy float64
}

var tokenRules = sync.OnceValue(func() []tokenRule { return append(ownRules(), maintainedRules()...) })

// ownRules are for the shapes that Betterleaks lacks, or has only in part.
func ownRules() []tokenRule {
	rule := func(name, keyword, expression string) tokenRule {
		return tokenRule{name: name, keywords: []string{keyword}, pattern: lazyregexp.New(expression), certain: true}
	}
	return []tokenRule{
		rule("an age key", "age-secret-key-1", `AGE-SECRET-KEY-1[A-Z0-9]{58}`),
		rule("a GitHub token", "ghs_", `ghs_[A-Za-z0-9]+_[\w-]{8,}\.[\w-]{8,}\.[\w-]{16,}`),
		rule("a GitHub token", "github_pat_", `github_pat_\w{60,}`),
		rule("a GitLab token", "glptt-", `glptt-[\w-]{20,}`),
		rule("an Atlassian token", "atctt", `ATCTT[\w=-]{100,}`),
		rule("a Google OAuth secret", "gocspx-", `GOCSPX-[\w-]{28}`),
		rule("a Google access token", "ya29.", `ya29\.(?:[a-z]\.)?[\w-]{50,}`),
		rule("an Anthropic key", "sk-ant-", `sk-ant-[a-z]+\d\d-[\w-]{40,}`),
		rule("an OpenAI key", "sk-", `sk-[\w-]{20,}T3BlbkFJ[\w-]{20,}`),
		rule("a Linear key", "lin_oauth_", `lin_oauth_[A-Za-z0-9]{40,}`),
		rule("a Slack token", "xox", `xox[abeprs]-\d+-[A-Za-z0-9-]{20,}`),
		rule("a Slack webhook", "hooks.slack.com", `hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`),
		rule("a Discord webhook", "discord", `discord(?:app)?\.com/api/webhooks/\d+/[\w-]{60,}`),
		rule("a Stripe key", "k_live_", `[sr]k_live_[A-Za-z0-9]{24,}`),
		rule("a PyPI token", "pypi-age", `pypi-AgE[\w-]{50,}`),
		rule("a Docker Hub token", "dckr_pat_", `dckr_pat_[\w-]{27,}`),
		rule("a Vault token", "hv", `hv[sb]\.[\w-]{90,}`),
		rule("a webhook's signing secret", "whsec_", `whsec_[A-Za-z0-9+/]{32,}`),
		rule("a Tailscale key", "tskey-", `tskey-(?:api|auth|client|scim|webhook)-[A-Za-z0-9]{8,}-[A-Za-z0-9]{24,}`),
		rule("a Doppler token", "dp.", `dp\.(?:st|ct|sa|scim|audit)\.(?:[a-z0-9_-]{2,35}\.)?[A-Za-z0-9]{40,}`),
		// This token begins with the bot's numeric id in base64, so it has no better keyword.
		rule("a Discord bot token", ".", `[MNO][DTjz][AEIMQUYcgk][A-Za-z0-9]{20,24}\.[\w-]{6}\.[\w-]{27,}`),
		// Encoded data has these two prefixes by chance, so they are not certain.
		{name: "a Google refresh token", keywords: []string{"1//0"}, pattern: lazyregexp.New(`1//0[\w-]{80,}`)},
		{
			name: "a Bitbucket app password", keywords: []string{"atbb"},
			pattern: lazyregexp.New(`ATBB[A-Za-z0-9]{24}[A-F0-9]{8}`),
		},
	}
}

// certainRules names the rules of Betterleaks, by the start of their ids, for the tokens that a
// developer is likeliest to hold. The checks for false alarms would miss one in some thousands of them.
var certainRules = map[string]string{ //nolint:gosec // These are names.
	"aws-access-token":         "an AWS access key",
	"digitalocean-":            "a DigitalOcean token",
	"gcp-api-key":              "a Google API key",
	"github-":                  "a GitHub token",
	"gitlab-":                  "a GitLab token",
	"huggingface-access-token": "a Hugging Face token",
	"linear-":                  "a Linear key",
	"npm-":                     "an npm token",
	"openrouter-":              "an OpenRouter key",
	"sendgrid-":                "a SendGrid key",
}

// leftOut are the rules of Betterleaks that would stop ordinary work.
var leftOut = []string{
	// These rules match the made-up values of tests and docs, or an emulator's published key.
	"jwt", "jwt-base64", "curl-auth-header", "curl-auth-user", "mongodb-connection-string",
	"azure-storage-account-key", "azure-servicebus-connection-string", "gcp-application-default-credentials",
	"gitlab-incoming-mail-address-token",
	// These tokens have so short a prefix that code or encoded data has it by chance.
	"vault-service-token", "square-access-token", "facebook-page-access-token", "brave-search-api-key",
	"exoscale-api-key", "clickhouse-cloud-api-secret-key", "tableau-personal-access-token.1",
	// These keys are public by design, or include the keys of a service's test mode.
	"posthog-project-api-key", "flutterwave-public-key", "devcycle-client-sdk-key", "devcycle-mobile-sdk-key",
	"configcat-sdk-key-extended", "twilio-api-key", "stripe-access-token",
	// findPrivateKeys finds these, also when they are cut short.
	"private-key", "gcp-service-account",
}

// betterleaksRule is the part of a rule in Betterleaks' TOML that the guard uses.
type betterleaksRule struct {
	ID, Regex, Path, Confidence string
	Keywords                    []string
	// Filter is an expression that is true of a false alarm.
	Filter string
	// SkipReport marks a rule that is only a part of another, such as a client's id.
	SkipReport bool
}

// isSpecific reports whether the rule knows a token by the token's own shape. The others take any
// value that is assigned to, or stands near, a service's name.
func (r betterleaksRule) isSpecific() bool {
	gaps := []string{`(?:=|>|:{1,3}=`, `(?:.|[\n\r])`, `[\s\S]{0,`}
	goesByContext := slices.ContainsFunc(gaps, func(gap string) bool { return strings.Contains(r.Regex, gap) })
	return r.Confidence == "high" && r.Path == "" && !r.SkipReport && !goesByContext
}

// maintainedRules returns the specific rules of Betterleaks. Its own loader and detector are not
// used, since they bring a tokenizer's tables, archive readers and a client that tries tokens out.
func maintainedRules() []tokenRule {
	var set struct{ Rules []betterleaksRule }
	err := toml.Unmarshal([]byte(betterleaks.DefaultConfig), &set)
	if err != nil {
		panic(err) // the text is part of the build, and every test of credentials reads it
	}
	entropyFilter := regexp.MustCompile(`entropy\(finding\["secret"\]\) <=? ([\d.]+)`)
	var rules []tokenRule
	for _, source := range set.Rules {
		if !source.isSpecific() || slices.Contains(leftOut, source.ID) {
			continue
		}
		rule := tokenRule{
			name:    "a credential (" + source.ID + ")",
			pattern: lazyregexp.New(withOurBoundaries(source.Regex)),
		}
		for start, name := range certainRules {
			if strings.HasPrefix(source.ID, start) {
				rule.name, rule.certain = name, true
			}
		}
		for _, keyword := range source.Keywords {
			rule.keywords = append(rule.keywords, strings.ToLower(keyword))
		}
		threshold := entropyFilter.FindStringSubmatch(source.Filter)
		if threshold != nil {
			rule.minEntropy, _ = strconv.ParseFloat(threshold[1], 64) // without a number, any entropy counts
		}
		rules = append(rules, rule)
	}
	return rules
}

// withOurBoundaries lets any punctuation end a token, as in a URL or a list, where Betterleaks wants a
// quote or a space. Where a token may begin is left to [beginsWord], which knows of escapes.
func withOurBoundaries(expression string) string {
	expression = strings.ReplaceAll(expression, `(?:\\?['"\x60]|[\s;]|\\[nr]|$)`, `(?:[^A-Za-z0-9]|$)`)
	rest, ignoresCase := strings.CutPrefix(expression, `(?i)`)
	rest = strings.TrimPrefix(rest, `\b`)
	if ignoresCase {
		return `(?i)` + rest
	}
	return rest
}
