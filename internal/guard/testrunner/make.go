package testrunner

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// makefileNames are in the order in which make looks for them.
var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// specialTargets and specialVariables bear on every recipe.
var (
	specialTargets   = []string{".IGNORE", ".ONESHELL", ".POSIX", ".DEFAULT"}
	specialVariables = []string{"SHELL", ".SHELLFLAGS", "MAKEFLAGS", "GNUMAKEFLAGS", "MAKE", ".RECIPEPREFIX"}
)

var (
	// makeReference has a variable's name in its group, and makeMention also finds one inside a function's call.
	makeReference = lazyregexp.New(`\$(?:[({]([\w.-]+)[)}]|([@$]))`, `\$[({][^()]*(?:\([^()]*\)[^()]*)*[)}]`)
	makeMention   = lazyregexp.New(`(?:\$[({](?:call\s+)?|\bifn?def\s+)([\w.-]+)`)
	compiles      = lazyregexp.New(
		`\$[({](?:CC|CXX|FC|LD|AR|LINK\.\w+|COMPILE\.\w+)[)}]`,
		`\b(?:g?cc|clang|javac|tsc|protoc|rustc)\s`,
		`[gc]\+\+`,
		`(?:go|cargo|\$[({]GO[)}]) (?:build|install|generate)\b`,
		`\b(?:pip3?|npm|yarn|pnpm|bundle) (?:install|ci)\b`,
		`(?:-o|>) ?\$@`,
	)
	buildsTests = lazyregexp.New(`^(?:build|compile|install)[-_]tests?(?:[-_]deps)?$`,
		`^tests?[-_](?:build|deps|bins?)$`)
	runsProgram = lazyregexp.New(`(?m)(?:^[@+-]*|(?:&&|;)\s*)\./`)
	// compilerVariable matches what is exported for the build's sake.
	compilerVariable = lazyregexp.New(`^(?:C|CXX|CPP|LD|F)FLAGS$`, `^(?:CC|CXX|LDLIBS|LIBS|PKG_CONFIG_PATH|CGO_\w+)$`)
)

// makefile is what make reads when it is started on one file, with the parts of it that run the tests.
type makefile struct {
	folder string
	// files has the lines of the file and of each that it includes, and lines has all in the order of reading.
	files map[string][]makeLine
	lines []makeLine
	// includes has the files that an include leads to, by its name as it is written.
	includes map[string][]string
	values   map[string]string
	// rules has the rules' and recipes' lines by each expanded target.
	rules map[string][]makeLine
	phony set

	// visited has the targets that were looked at, and testTargets has the visited targets that run the tests.
	visited, testTargets set
	// testRules has the targets of the rules for testTargets, as they are written in the file.
	// variables has the variables that those rules use.
	testRules, variables set
	usesDefaultGoal      bool
}

func loadMakefile(tree Tree, file, folder string) *makefile {
	m := &makefile{
		folder: folder, files: map[string][]makeLine{}, includes: map[string][]string{}, rules: map[string][]makeLine{},
		values: map[string]string{"MAKE": "make", "CURDIR": absolute(folder), "PWD": absolute(folder), "SHELL": "sh"},
		phony:  set{}, visited: set{}, testTargets: set{}, testRules: set{}, variables: set{},
	}
	m.read(tree, file)
	for _, line := range m.lines {
		if line.kind != ruleLine && line.kind != recipeLine {
			continue
		}
		for _, target := range m.words(strings.Join(line.names, " ")) {
			m.rules[target] = append(m.rules[target], line)
		}
	}
	for _, target := range m.prerequisites(".PHONY") {
		m.phony.add(target)
	}
	return m
}

func (m *makefile) read(tree Tree, file string) {
	m.files[file] = parseMakefile(tree.Text(file))
	for _, line := range m.files[file] {
		m.lines = append(m.lines, line)
		switch {
		case line.kind == includeLine:
			for _, name := range line.names {
				m.include(tree, name)
			}
		case line.kind != variableLine, line.operator == "", line.operator == "?=" && m.values[line.names[0]] != "":
		case line.operator == "+=":
			m.values[line.names[0]] += " " + line.value
		default:
			m.values[line.names[0]] = line.value
		}
	}
}

func (m *makefile) include(tree Tree, name string) {
	// A name such as "mk/*.mk)" is the end of a call of $(wildcard).
	pattern := m.expand(name, "")
	pattern = strings.TrimRight(pattern, ")")
	if !path.IsAbs(pattern) {
		pattern = path.Join(absolute(m.folder), pattern)
	}
	pattern = strings.TrimPrefix(path.Clean(pattern), root+"/")
	files := []string{pattern}
	if strings.Contains(path.Base(pattern), "*") {
		files = slices.DeleteFunc(slices.Sorted(tree.Under(path.Dir(pattern))), func(file string) bool {
			matches, _ := path.Match(pattern, file) // a malformed pattern matches nothing
			return !matches
		})
	}
	for _, file := range files {
		_, isRead := m.files[file]
		if !isRead && !path.IsAbs(file) && tree.Has(file) {
			m.includes[name] = append(m.includes[name], file)
			m.read(tree, file)
		}
	}
}

// expand replaces variables by their last values, and a function's call by [unknown].
func (m *makefile) expand(text, target string) string {
	budget := maxValueBytes
	active := set{}
	var replace func(reference string) string
	replace = func(reference string) string {
		name := strings.Trim(reference[1:], "(){}")
		switch {
		case name == "$":
			return "$"
		case name == "@":
			return target
		case strings.ContainsAny(name, " :$") || budget < 0:
			return unknown
		case !active.add(name):
			return ""
		}
		defer delete(active, name)
		budget -= len(m.values[name])
		return makeReference().ReplaceAllStringFunc(m.values[name], replace)
	}
	return makeReference().ReplaceAllStringFunc(text, replace)
}

func (m *makefile) words(text string) []string { return strings.Fields(m.expand(text, "")) }

// linesOf returns the lines of a target's rules, or else the lines of the pattern rules that match the target.
func (m *makefile) linesOf(target string) []makeLine {
	lines := m.rules[target]
	if lines != nil {
		return lines
	}
	for _, pattern := range slices.Sorted(maps.Keys(m.rules)) {
		prefix, suffix, isPattern := strings.Cut(pattern, "%")
		// A bare % would also match each source file.
		isTooWide := pattern == "%" && isFileName(target)
		if isPattern && !isTooWide && strings.HasPrefix(target, prefix) && strings.HasSuffix(target, suffix) {
			lines = append(lines, m.rules[pattern]...)
		}
	}
	return lines
}

func (m *makefile) prerequisites(target string) (words []string) {
	for _, line := range m.linesOf(target) {
		if line.kind == ruleLine && line.operator == "" {
			words = append(words, m.words(line.value)...)
		}
	}
	return words
}

func (m *makefile) recipe(target string) (commands []string) {
	for _, line := range m.linesOf(target) {
		if line.kind == recipeLine {
			commands = append(commands, line.value)
		}
	}
	return commands
}

func (m *makefile) defaultGoal() string {
	chosen := m.words("$(.DEFAULT_GOAL)")
	if len(chosen) > 0 {
		return chosen[0]
	}
	for _, line := range m.lines {
		if line.kind != ruleLine || line.operator != "" {
			continue
		}
		for _, target := range m.words(strings.Join(line.names, " ")) {
			if !strings.HasPrefix(target, ".") && !strings.Contains(target, "%") {
				return target
			}
		}
	}
	return ""
}

func isFileName(word string) bool { return strings.ContainsAny(word, "./") }

// builds reports whether a target makes or fetches what the tests need, rather than running them.
func (m *makefile) builds(target string) bool {
	recipe := strings.Join(m.recipe(target), "\n")
	isForTests := testWord().MatchString(path.Base(target))
	switch {
	case m.linesOf(target) == nil, buildsTests().MatchString(target):
		return true
	case target == "test", target == "check", isForTests && (m.phony[target] || runsProgram().MatchString(recipe)):
		return false
	case compiles().MatchString(recipe):
		return !runsProgram().MatchString(recipe) || !isCheckRecipe(target)
	case recipe == "" && !m.phony[target] && slices.ContainsFunc(m.prerequisites(target), isFileName):
		return true
	}
	return !isForTests && (buildName().MatchString(target) || (isFileName(target) && !m.phony[target]))
}

// splitPrerequisites divides a rule's prerequisites into checks,
// which are tests or run tests, and dependencies, which the tests depend on.
func (m *makefile) splitPrerequisites(rule makeLine) (checks, dependencies []string) {
	for _, word := range makeWord().FindAllString(rule.value, -1) {
		runsTests := slices.ContainsFunc(m.words(word), func(target string) bool { return !m.builds(target) })
		if runsTests || testWord().MatchString(path.Base(word)) {
			checks = append(checks, word)
		} else {
			dependencies = append(dependencies, word)
		}
	}
	return checks, dependencies
}

// makeWord matches a word, in which a function's call may have spaces.
var makeWord = lazyregexp.New(`(?:\$\([^()]*(?:\([^()]*(?:\([^()]*\)[^()]*)*\)[^()]*)*\)|\S)+`)
