package detect

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	// mainScripts are the names of a package's main suite, the preferred one first.
	mainScripts = strings.Fields("test test:unit test-unit unit test:run test:ci test-ci test:node tests-only tests")
	// checkScripts has the names of each kind of check likewise.
	checkScripts = map[string][]string{
		"lint":   strings.Fields("lint:check lint:ci lint test:lint check:lint eslint"),
		"format": strings.Fields("format:check check:format fmt:check prettier:check check-format format-check"),
		"types": strings.Fields("typecheck type-check check:types check:type check-types test:types lint:types " +
			"types:check typescript:check type-tests types typescript tsc"),
	}

	// scriptCall matches `npm run NAME` and its kin, and the programs that take a list of scripts.
	scriptCall = lazyregexp.New(`\b(?:(?:npm|pnpm|yarn|bun|nr|node --run)(?: run| run-script)?(?: -s| --silent)?` +
		`[ :]([\w*][\w:.*-]*)|(?:run-[sp]|npm-run-all2?) ([^&|;\n]+))`)
	// patternCall matches pnpm's way to call every script whose name matches an expression.
	patternCall = lazyregexp.New(`\bpnpm (?:\S+ )*?["']?/(\S+)/(?:["'\s]|$)`)
	// delegation matches a command that runs a script of other packages in the workspace.
	delegation = lazyregexp.New(`\b(turbo|lerna|nx|wsrun|workspaces?)\s|--workspaces?\b|\bnpm .*-ws?\b|` +
		`\b(pnpm|bun) (.* )?(-r|--recursive|--filter|-F|--parallel)\b`)
	jsRunner = lazyregexp.New(`\b(vitest|jest|mocha|ava|tap|tape|uvu|jasmine|borp|bun test)\b|\s--test\b`)
	// placeholder matches a script that tests nothing, such as the one that `npm init` writes.
	placeholder = lazyregexp.New(`^(echo\b|exit\b|true$)`)
	// variant matches the name of a script that runs the same tests in another way, or that needs more than a checkout.
	variant = lazyregexp.New(`cov|watch|dev|debug|update|snap|e2e|browser|bench|[:-]ci$`)
)

// scripts are the scripts of a package.json, by name.
type scripts map[string]string

// calledBy returns the names of the scripts that text calls, in order.
func (s scripts) calledBy(text string) []string {
	var called []string
	for _, call := range scriptCall().FindAllStringSubmatch(text, -1) {
		if call[0] == "bun test" { // this is Bun's test runner, and no script
			continue
		}
		for word := range strings.FieldsSeq(call[1] + " " + call[2]) {
			for _, name := range slices.Sorted(maps.Keys(s)) {
				if doublestar.MatchUnvalidated(strings.Trim(word, `"'`), name) {
					called = append(called, name)
				}
			}
		}
	}
	for _, call := range patternCall().FindAllStringSubmatch(text, -1) {
		pattern, err := regexp.Compile(call[1])
		for _, name := range slices.Sorted(maps.Keys(s)) {
			if err == nil && pattern.MatchString(name) {
				called = append(called, name)
			}
		}
	}
	return called
}

// reach returns the names of all scripts that run when the named one does.
func (s scripts) reach(name string) []string {
	calls := graph{}
	for caller, script := range s {
		calls[caller] = append(s.calledBy(script), "pre"+caller, "post"+caller)
	}
	return slices.DeleteFunc(calls.closure(name), func(reached string) bool { return s[reached] == "" })
}

// expand returns the text of all scripts that run when the named one does.
func (s scripts) expand(name string) string {
	var text strings.Builder
	for _, reached := range s.reach(name) {
		text.WriteString(s[reached] + "\n")
	}
	return text.String()
}

// usable reports whether the named script exists, does something, and runs unattended.
func (s scripts) usable(name string) bool {
	return len(slices.DeleteFunc(commands(s[name]), placeholder().MatchString)) > 0 && unattended(s.expand(name))
}

// suites returns the main suite, and then the further ones that it does not reach. Those are the test scripts which
// CI calls, and the usable parts of a "test" that is not usable as a whole.
func (s scripts) suites(calledByCI []string) []string {
	var suites, reached []string
	add := func(name string) {
		overlaps := slices.ContainsFunc(s.reach(name), func(part string) bool {
			return slices.Contains(reached, part) && jsRunner().MatchString(s[part])
		})
		if s.usable(name) && !overlaps && !slices.Contains(reached, name) {
			suites = append(suites, name)
			reached = append(reached, s.reach(name)...)
		}
	}
	for _, name := range mainScripts {
		if len(suites) == 0 {
			add(name)
		}
	}
	for _, name := range slices.Concat(s.reach("test"), calledByCI) {
		runsTests := jsRunner().MatchString(s.expand(name)) && !strings.HasPrefix(name, "pre")
		if runsTests && (len(suites) == 0 || (strings.HasPrefix(name, "test") && !variant().MatchString(name))) {
			add(name)
		}
	}
	return suites
}

// onlyDelegates reports whether the named script calls the workspace's members, and runs no tests of its own.
func (s scripts) onlyDelegates(name string) bool {
	all := commands(s.expand(name))
	own := slices.DeleteFunc(slices.Clone(all), delegation().MatchString)
	return len(own) < len(all) && !slices.ContainsFunc(own, jsRunner().MatchString)
}

// includesMember reports whether the suite of a workspace's root also runs a member's suite:
// by calling it, or because the same runner finds the member's tests from the root.
func includesMember(root, member string) bool {
	runner := jsRunner().FindString(member)
	calls := slices.ContainsFunc(commands(root), func(command string) bool {
		return delegation().MatchString(command) && strings.Contains(command, "test")
	})
	return calls || searchesEverywhere(root, runner)
}

// searchesEverywhere reports whether script starts runner with no path that would narrow its search.
func searchesEverywhere(script, runner string) bool {
	return runner != "" && slices.ContainsFunc(commands(script), func(command string) bool {
		_, arguments, found := strings.Cut(command, runner)
		return found && !slices.ContainsFunc(strings.Fields(arguments), func(argument string) bool {
			return argument != "run" && !strings.HasPrefix(argument, "-") && !strings.HasPrefix(argument, "packages")
		})
	})
}
