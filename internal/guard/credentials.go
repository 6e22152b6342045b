package guard

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A random token has at least minVariety different characters among its last tailLength.
const minVariety, tailLength = 6, 16

type credentialRule struct {
	name    string
	pattern *regexp.Regexp
}

// credentialRules each begin with fixed text, which lets the search skip from one candidate to the next.
var credentialRules = sync.OnceValue(func() (rules []credentialRule) {
	for _, rule := range [][2]string{
		{"a private key", `-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?s:.{0,200}?)[A-Za-z0-9+/]{40}[^-]*`},
		{"an age key", `AGE-SECRET-KEY-1[A-Z0-9]{58}`},
		{"a GitHub token", `gh[pousr]_[A-Za-z0-9]{36,}`},
		{"a GitHub token", `github_pat_\w{60,}`},
		{"a GitLab token", `gl(?:pat|dt|rt|ptt)-[\w-]{20,}`},
		{"an AWS access key", `AKIA[A-Z2-7]{16}\b`},
		{"an AWS access key", `ASIA[A-Z2-7]{16}\b`},
		{"a Google API key", `AIza[\w-]{35}`},
		{"a Google OAuth secret", `GOCSPX-[\w-]{28}`},
		{"a Google access token", `ya29\.[\w-]{50,}`},
		{"an Anthropic key", `sk-ant-[a-z]+\d\d-[\w-]{40,}`},
		{"an OpenAI key", `sk-[\w-]{20,}T3BlbkFJ[\w-]{20,}`},
		{"an OpenRouter key", `sk-or-v1-[0-9a-f]{64}`},
		{"a Hugging Face token", `hf_[A-Za-z]{34}\b`},
		{"a Linear key", `lin_(?:api|oauth)_[A-Za-z0-9]{40,}`},
		{"a Slack token", `xox[abeprs]-\d+-[A-Za-z0-9-]{20,}`},
		{"a Slack webhook", `hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`},
		{"a Discord webhook", `discord(?:app)?\.com/api/webhooks/\d+/[\w-]{60,}`},
		{"a Stripe key", `sk_live_[A-Za-z0-9]{24,}`},
		{"a Stripe key", `rk_live_[A-Za-z0-9]{24,}`},
		{"a SendGrid key", `SG\.[\w-]{22}\.[\w-]{43}`},
		{"an npm token", `npm_[A-Za-z0-9]{36}\b`},
		{"a PyPI token", `pypi-AgE[\w-]{50,}`},
		{"a Docker Hub token", `dckr_pat_[\w-]{27,}`},
		{"a DigitalOcean token", `do[opr]_v1_[0-9a-f]{64}`},
		{"a Vault token", `hv[sb]\.[\w-]{90,}`},
	} {
		rules = append(rules, credentialRule{name: rule[0], pattern: regexp.MustCompile(rule[1])})
	}
	return rules
})

type credential struct {
	name, value string
	offset      int
}

// findCredentials returns the secrets that are in text, and all that looks like one.
func findCredentials(text []byte, secrets []string) (found []credential) {
	for _, secret := range secrets {
		if at := bytes.Index(text, []byte(secret)); at >= 0 {
			found = append(found, credential{name: "a real credential", value: secret, offset: at})
		}
	}
	for _, rule := range credentialRules() {
		for _, span := range rule.pattern.FindAllIndex(text, -1) {
			value := string(text[span[0]:span[1]])
			if value[0] == '-' || (beginsWord(text, span[0]) && !isPlaceholder(value)) {
				found = append(found, credential{name: rule.name, value: value, offset: span[0]})
			}
		}
	}
	return found
}

// wordEnd matches two bytes that end in the middle of a word. An escape such as \n does not.
var wordEnd = regexp.MustCompile(`(?s)^[^\\]?[A-Za-z0-9+]$`)

// beginsWord tells a token from a chance prefix in encoded data.
func beginsWord(text []byte, at int) bool { return !wordEnd.Match(text[max(at-2, 0):at]) }

func isPlaceholder(token string) bool {
	tail := []byte(token[len(token)-tailLength:])
	slices.Sort(tail)
	return len(slices.Compact(tail)) < minVariety || strings.Contains(strings.ToLower(token), "example")
}

// Mask returns text without anything that looks like a credential.
func Mask(text string) string {
	for _, found := range findCredentials([]byte(text), nil) {
		text = strings.ReplaceAll(text, found.value, "[redacted]")
	}
	return text
}

// withoutNULs lets the search see ASCII in UTF-16 that has no byte order mark, as when it was appended to a file.
func withoutNULs(content []byte) []byte { return bytes.ReplaceAll(content, []byte{0}, nil) }

// checkCredentials passes over one that the file held before: that is not the change's doing.
func (c *checker) checkCredentials(change Change) (refused bool) {
	text := withoutNULs(change.New.Content)
	found := findCredentials(text, c.Secrets)
	if len(found) == 0 {
		return false
	}
	// A key is the same key when its lines are indented or ended differently, or other text follows it.
	identity := func(of credential) string { return fmt.Sprintf("%.400s", strings.Join(strings.Fields(of.value), "")) }
	old := map[string]bool{}
	for _, before := range findCredentials(withoutNULs(change.Old.Content), c.Secrets) {
		old[identity(before)] = true
	}
	if found = slices.DeleteFunc(found, func(now credential) bool { return old[identity(now)] }); len(found) == 0 {
		return false
	}
	first := slices.MinFunc(found, func(a, b credential) int { return cmp.Compare(a.offset, b.offset) })
	where := fmt.Sprint(" on line ", 1+bytes.Count(text[:first.offset], []byte("\n")))
	if len(found) > 1 {
		where += ", and more credentials"
	}
	c.refuse(change.New.Path, "holds %s%s; read it from the environment, or have a test make one up as it runs", first.name, where)
	return true
}

func (c *checker) checkName(change Change) {
	if found := findCredentials([]byte(change.New.Path), c.Secrets); len(found) > 0 && change.New.Path != change.Old.Path {
		c.refuse(change.New.Path, "has %s in its name; rename it", found[0].name)
	}
}
