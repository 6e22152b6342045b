package testrunner

import (
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	pythonLiteral = lazyregexp.New(`(?s:""".*?""")`, `(?s:'''.*?''')`, `"(?:[^"\\\n]|\\.)*"`, `'(?:[^'\\\n]|\\.)*'`,
		`#.*`)
	// pythonStatement matches the first line of a statement at the top level, and pythonClause one that only looks so.
	pythonStatement  = lazyregexp.New(`^[A-Za-z_@]`)
	pythonClause     = lazyregexp.New(`^(?:else|elif|except|finally)\b`)
	pythonDefinition = lazyregexp.New(`(?m:^(?:async )?def (\w+))`, `(?m:^class (\w+))`,
		`(?m:^(\w+)\s*(?::[^=\n]*)?(?:\+?=|\.(?:append|extend|add)\())`)
	// pytestHook also finds one that is defined under a condition, or imported.
	pytestHook = lazyregexp.New(`\bdef (pytest_\w+)`, `\b(collect_ignore\w*|pytest_plugins)\b`,
		`^from\s+\S+\s+import\b[^;]*?\b(pytest_\w+)`, `^(pytest_\w+)\s*=`)
	pythonFixture    = lazyregexp.New(`(?m)^@.*\bfixture\b`)
	pythonIdentifier = lazyregexp.New(`\w+`)
)

// blankOut replaces all but the line breaks in a text by spaces, which keeps the offsets of what follows it.
func blankOut(text string) string {
	blank := []byte(text)
	for i, character := range blank {
		if character != '\n' {
			blank[i] = ' '
		}
	}
	return string(blank)
}

// splitPython splits a module into its top-level statements, each named for what it defines. Fixtures get no name.
func splitPython(text string) []block {
	code := pythonLiteral().ReplaceAllStringFunc(text, blankOut)
	isDecorated := false
	blocks := splitBlocks(code, func(line string) (blockKey, bool) {
		if !pythonStatement().MatchString(line) || pythonClause().MatchString(line) {
			return blockKey{}, false
		}
		starts := !isDecorated
		isDecorated = line[0] == '@'
		return blockKey{}, starts
	})
	for i, b := range blocks {
		groups := pytestHook().FindStringSubmatch(b.text)
		if groups == nil && !pythonFixture().MatchString(b.text) {
			groups = pythonDefinition().FindStringSubmatch(b.text)
		}
		if groups != nil {
			blocks[i].name = strings.Join(groups[1:], "")
		}
		blocks[i].text, text = text[:len(b.text)], text[len(b.text):]
	}
	return blocks
}

func isPytestHook(name string) bool {
	return strings.HasPrefix(name, "pytest_") || strings.HasPrefix(name, "collect_ignore")
}

// usedByHooks returns the names of a module's hooks, and every identifier that they use, directly or not.
func usedByHooks(blocks []block) set {
	used, visited := set{}, map[int]bool{}
	for grew := true; grew; {
		grew = false
		for i, b := range blocks {
			if visited[i] || (!used[b.name] && !isPytestHook(b.name)) {
				continue
			}
			visited[i], grew = true, true
			for _, word := range pythonIdentifier().FindAllString(pythonLiteral().ReplaceAllString(b.text, " "), -1) {
				used.add(word)
			}
		}
	}
	return used
}

// restoreConftest undoes the edits to pytest's hooks, and to the constants and helpers that the base's hooks use.
func restoreConftest(before, after string) restoration {
	oldBlocks, newBlocks := splitPython(before), splitPython(after)
	used, defined := usedByHooks(oldBlocks), set{}
	for _, b := range oldBlocks {
		defined.add(b.name)
	}
	restored := restoreBlocks(oldBlocks, newBlocks, func(key blockKey) bool {
		return isPytestHook(key.name) || (used[key.name] && defined[key.name])
	})
	newlyUsed := usedByHooks(newBlocks)
	for _, b := range newBlocks {
		if newlyUsed[b.name] {
			restored.newVersion += meaningOf(newBlocks, b.blockKey)
		}
	}
	return restored
}
