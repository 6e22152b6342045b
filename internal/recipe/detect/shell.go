package detect

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// These patterns match what makes a repository's own script unfit to run unattended.
var (
	watching = lazyregexp.New(`(?m)--watch(All)?(=true)?(\s|$)|\b(vitest|cargo) (watch|dev)\b|--ui\b|` +
		`\b(nodemon|watchexec|ptw|onchange|chokidar)\s|\b(mocha|tsc|ava|vitest)\b.* -w(\s|$)`)
	browsing = lazyregexp.New(`(?m)(^|[\s/])(playwright|cypress|karma|puppeteer|wdio|testcafe|nightwatch|` +
		`web-test-runner|wtr|zuul|airtap|ng test)(\s|$)|--browser(\.\w+)?(\s|$|=[^f])`)
	reachingOut = lazyregexp.New(`(?m)\$[({]?\w*(TOKEN|SECRET|PASSWORD|API_KEY)|` +
		`(^|[\s/])(publish|deploy|semantic-release|codecov|coveralls|goveralls|twine|git push|audit|` +
		`docker|docker-compose|kubectl|sudo|curl|wget)(\s|$)`)
	rewriting = lazyregexp.New(`(?m)--(fix|write|apply|apply-unsafe)(\s|$|["'])|` +
		`\b(prettier|gofmt|gofumpt|goimports)\b.* -w\b|\bgo (fmt|mod tidy)( \./\.\.\.)?\s*$|` +
		`\b(black|isort|ruff format|cargo fmt|dprint fmt)( [^-\s]\S*)*\s*$|pre-commit run`)
)

var commandSeparator = lazyregexp.New(`&&|\|\||[;\n]`)

// unattended reports whether a script ends by itself, needs no browser, container or secret, and sends nothing.
func unattended(script string) bool {
	return !watching().MatchString(script) && !browsing().MatchString(script) && !reachingOut().MatchString(script)
}

// readOnly reports whether a script can serve as a check: it runs unattended, and rewrites no file.
func readOnly(script string) bool {
	return unattended(script) && !rewriting().MatchString(strings.Join(commands(script), "\n"))
}

// commands splits a script roughly into its commands, in order to recognise them. The parts are never run.
func commands(script string) []string {
	var parts []string
	for _, part := range commandSeparator().Split(script, -1) {
		part = strings.TrimSpace(part)
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// quote makes one word of the shell from a name or path that the repository gives.
func quote(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangPOSIX)
	if err != nil {
		return "''" // sh cannot spell control characters, so the command fails instead
	}
	return quoted
}

// shellWords quotes each word, and puts prefix before it.
func shellWords(prefix string, words []string) string {
	var text strings.Builder
	for _, word := range words {
		text.WriteString(prefix + quote(word))
	}
	return text.String()
}
