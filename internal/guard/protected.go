package guard

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/openswarm/openswarm/internal/gitignore"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// DefaultProtected returns the patterns of files that, once pushed or merged,
// make something run or connect with more rights than an agent has.
func DefaultProtected() []string {
	return strings.Fields(`
		.github/workflows .github/actions .gitea/workflows .forgejo/workflows .gitlab-ci.yml .circleci .buildkite
		Jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml .travis.yml .drone.yml .woodpecker .woodpecker.yml
		.claude .codex .gemini .openclaw .cursor .mcp.json .github/hooks .github/copilot
		.github/mcp.json .vscode/mcp.json .gitmodules .lfsconfig`)
}

// windowsSeparator matches a backslash before what never needs one.
var windowsSeparator = lazyregexp.New(`\\[\w.]`)

// CheckPattern says what is wrong with a pattern of protected paths, if anything.
func CheckPattern(pattern string) error {
	switch {
	case strings.HasPrefix(pattern, "!"):
		return errors.New("a pattern cannot be negated; list only the paths that are meant")
	case strings.HasPrefix(pattern, "~"), slices.Contains(strings.Split(pattern, "/"), ".."):
		return errors.New("write the pattern from the repository's root, such as deploy/*.yaml")
	case windowsSeparator().MatchString(pattern):
		return errors.New("a backslash is an escape here; put / between folders")
	case !doublestar.ValidatePattern(pattern):
		return errors.New("the pattern has a bracket or brace that is not closed")
	}
	return nil
}

// matches reads pattern as a line of a .gitignore, but without regard to case,
// as some of the machines that check the file out will.
func matches(pattern, path string) bool {
	return gitignore.Match(strings.ToLower(pattern), strings.ToLower(path))
}

// leadsTo reports whether a link at path would supply what pattern protects, as one at .github does for
// .github/workflows.
func leadsTo(pattern, link string) bool {
	parts, depth := strings.Split(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), "/"), strings.Count(link,
		"/")+1
	return depth < len(parts) && !slices.Contains(parts[:depth], "**") &&
		matches("/"+strings.Join(parts[:depth], "/"), link)
}

func (c *checker) checkProtected(change Change) {
	switch change.Old.Path {
	case change.New.Path:
		c.checkProtectedPath(change.New.Path, "changed", change.New)
	default:
		c.checkProtectedPath(change.Old.Path, "removed", File{})
		c.checkProtectedPath(change.New.Path, "added", change.New)
	}
}

func (c *checker) protects(path string, kind Kind) bool {
	return slices.ContainsFunc(c.Protected, func(pattern string) bool {
		return matches(pattern, path) || (kind == Link && leadsTo(pattern, path))
	})
}

func (c *checker) findAliases(links map[string]string) {
	c.aliases = map[string]string{}
	for link := range links {
		if target, _, leaves := follow(links, link); !leaves && c.protects(link, Link) {
			c.aliases[link] = target
		}
	}
}

// protectsAlias reports whether path is protected under another name, as agents/x is where .claude links to agents.
func (c *checker) protectsAlias(path string, kind Kind) bool {
	for link, target := range c.aliases {
		if strings.HasPrefix(path+"/", target+"/") && c.protects(link+path[len(target):], kind) {
			return true
		}
	}
	return false
}

func (c *checker) isProtected(path string, kind Kind) bool {
	return c.protects(path, kind) || c.protectsAlias(path, kind)
}

func (c *checker) checkProtectedPath(path, happened string, now File) {
	if path == "" || !c.isProtected(path, now.Kind) {
		return
	}
	stamp := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, now.Kind, now.ID, path)))
	if slices.Contains(c.Allowed, stamp) {
		c.note(path, "is protected, and was %s with a person's consent", happened)
		return
	}
	c.report.Protected = append(c.report.Protected, finding(path, "was "+happened))
	c.report.Stamps = append(c.report.Stamps, stamp)
}
