package testrunner

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// makeLineKind says what a line of a makefile does.
type makeLineKind int

const (
	otherLine makeLineKind = iota
	variableLine
	ruleLine
	recipeLine
	includeLine
)

// makeLine is a logical line of a makefile, with its continuations, or a whole `define`.
type makeLine struct {
	kind makeLineKind
	// names are the variable, the rule's targets or the included files, as they are written.
	names []string
	// operator is an assignment's operator. A rule has one if it only sets a variable for its targets.
	operator string
	// value is a variable's value, a rule's prerequisites or a recipe's command, on one line.
	value      string
	isExported bool
	// branches are the conditionals around the line, outermost first. Each has its directives up to this branch.
	branches [][]string
	text     string
}

var (
	makeConditional = lazyregexp.New(`^ifn?(?:eq|def)\b`)
	makeElse        = lazyregexp.New(`^else\b`)
	makeInclude     = lazyregexp.New(`^[-s]?include\s+([^=:].*)`)
	makeDefine      = lazyregexp.New(`^(?:(?:export|override)\s+)*define\s+([^\s:+?!=]+)`)
	makeAssignment  = lazyregexp.New(`^((?:(?:export|override|private)\s+)*)([^\s:=]+?)\s*(:{1,3}=|[?+!]?=)\s*(.*)`)
	makeExport      = lazyregexp.New(`^(?:export|unexport|undefine)\s+([\w. ]+)$`)
	// makeRule has the targets, the colons, the prerequisites and a recipe after a semicolon in its groups.
	makeRule     = lazyregexp.New(`^((?:\$\([^)]*\)|[^:=])+)(::?)([^;]*)(?:;(.*))?`)
	makeComment  = lazyregexp.New(`(^|[^\\])#.*`)
	continuation = lazyregexp.New(`\s*\\\n\s*`)
)

// makeParser reads a makefile line by line.
type makeParser struct {
	lines    []makeLine
	branches [][]string
	// targets are the targets of the rule whose recipe may follow.
	targets []string
}

func parseMakefile(text string) []makeLine {
	var p makeParser
	var pending strings.Builder
	inDefine := false
	for physical := range strings.Lines(text + "\n") {
		if pending.Len() == 0 {
			inDefine = makeDefine().MatchString(strings.TrimLeft(physical, " "))
		}
		pending.WriteString(physical)
		if strings.HasSuffix(physical, "\\\n") ||
			(inDefine && !strings.HasPrefix(strings.TrimSpace(physical), "endef")) {
			continue
		}
		p.parseLine(strings.TrimSuffix(pending.String(), "\n"))
		pending.Reset()
	}
	return p.lines
}

func (p *makeParser) add(line makeLine) {
	line.branches = p.branches
	p.lines = append(p.lines, line)
}

func (p *makeParser) parseLine(text string) {
	joined := strings.TrimSpace(continuation().ReplaceAllString(text, " "))
	if strings.HasPrefix(text, "\t") && p.targets != nil {
		p.add(makeLine{kind: recipeLine, names: p.targets, value: joined, text: text})
		return
	}
	code := strings.TrimSpace(makeComment().ReplaceAllString(joined, "$1"))
	switch {
	case code == "":
		p.add(makeLine{text: text})
	case p.parseConditional(code):
	default:
		p.targets = nil
		p.parseStatement(code, text)
	}
}

// parseConditional reports whether the code is a directive of a conditional. Lines share the branches, so it copies.
func (p *makeParser) parseConditional(code string) bool {
	last := len(p.branches) - 1
	switch {
	case makeConditional().MatchString(code):
		p.branches = append(slices.Clip(p.branches), []string{code})
	case last >= 0 && makeElse().MatchString(code):
		p.branches = append(slices.Clip(p.branches[:last]), append(slices.Clip(p.branches[last]), code))
	case last >= 0 && code == "endif":
		p.branches = p.branches[:last]
	default:
		return false
	}
	return true
}

func (p *makeParser) parseStatement(code, text string) {
	define := makeDefine().FindStringSubmatch(code)
	assignment := makeAssignment().FindStringSubmatch(code)
	include := makeInclude().FindStringSubmatch(code)
	export := makeExport().FindStringSubmatch(code)
	rule := makeRule().FindStringSubmatch(code)
	switch {
	case define != nil:
		_, body, _ := strings.Cut(text[:max(0, strings.LastIndex(text, "endef"))], "\n")
		p.add(makeLine{kind: variableLine, names: define[1:], operator: "=", value: body, text: text})
	case assignment != nil:
		p.add(makeLine{
			kind: variableLine, names: assignment[2:3], operator: assignment[3], value: assignment[4],
			isExported: strings.Contains(assignment[1], "export"), text: text,
		})
	case include != nil:
		p.add(makeLine{kind: includeLine, names: strings.Fields(include[1]), text: text})
	case export != nil:
		p.add(makeLine{kind: variableLine, names: strings.Fields(export[1]), isExported: true, text: text})
	case rule != nil:
		p.parseRule(rule, text)
	default:
		p.add(makeLine{text: text})
	}
}

// parseRule puts a recipe after a semicolon on a line of its own.
func (p *makeParser) parseRule(groups []string, text string) {
	targets, prerequisites, recipe := strings.Fields(groups[1]), strings.TrimSpace(groups[3]), groups[4]
	assignment := makeAssignment().FindStringSubmatch(prerequisites)
	if assignment != nil {
		p.add(makeLine{kind: ruleLine, names: targets, operator: assignment[3], value: prerequisites, text: text})
		return
	}
	p.targets = targets
	p.add(makeLine{kind: ruleLine, names: targets, value: prerequisites, text: groups[1] + groups[2] + groups[3]})
	if recipe != "" {
		p.add(makeLine{kind: recipeLine, names: targets, value: strings.TrimSpace(recipe), text: "\t" + recipe})
	}
}

// renderMakefile writes lines out, each inside its conditionals.
func renderMakefile(lines []makeLine) string {
	var text []string
	var open [][]string
	for _, line := range append(slices.Clip(lines), makeLine{}) {
		shared := 0
		for shared < min(len(open), len(line.branches)) && slices.Equal(open[shared], line.branches[shared]) {
			shared++
		}
		var later []string
		if shared < min(len(open), len(line.branches)) && isPrefix(open[shared], line.branches[shared]) {
			later = line.branches[shared][len(open[shared]):]
			shared++
		}
		text = append(text, slices.Repeat([]string{"endif"}, len(open)-shared)...)
		text = append(text, later...)
		text = append(text, slices.Concat(line.branches[shared:]...)...)
		text, open = append(text, line.text), line.branches
	}
	return strings.TrimRight(strings.Join(text, "\n"), "\n") + "\n"
}

func isPrefix(prefix, of []string) bool {
	return len(prefix) <= len(of) && slices.Equal(prefix, of[:len(prefix)])
}
