package userfile

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// Text that is copied from a web page or a chat brings along things that YAML misreads, or reports somewhere else.
var (
	markdownFence = lazyregexp.New("^(```|~~~)")
	// noBreakSpace matches one where YAML needs a plain space: in the indent, or after a key's colon or a list's dash.
	noBreakSpace = lazyregexp.New(`^[ -]*(?:[\w.-]+:|.*[{,] *\w+:)?[\x{A0}\x{202F}\x{2007}]`)
)

// findPasteProblem names the first line of a YAML file with a Markdown fence, or a no-break space in place of a
// plain one. root is what could be parsed of it, if anything. Inside a block of text, neither is a problem.
func findPasteProblem(text []byte, root *yaml.Node) error {
	inText := map[int]bool{}
	markTextLines(root, inText)
	for i, line := range strings.Split(string(text), "\n") {
		switch number := i + 1; {
		case inText[number], strings.HasPrefix(strings.TrimSpace(line), "#"):
		case markdownFence().MatchString(line):
			return errorAt(number, "this is a Markdown fence, which came along with pasted text; "+
				"remove it, and the one that goes with it")
		case noBreakSpace().MatchString(line):
			return errorAt(number, "it has a no-break space, which came along with pasted text "+
				"and is no space to YAML; type a plain one in its place")
		}
	}
	return nil
}

// markTextLines marks the lines of each block that begins with | or >.
func markTextLines(node *yaml.Node, inText map[int]bool) {
	if node == nil {
		return
	}
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		for offset := range strings.Count(strings.TrimRight(node.Value, "\n"), "\n") + 1 {
			inText[node.Line+1+offset] = true
		}
	}
	for _, child := range node.Content {
		markTextLines(child, inText)
	}
}
