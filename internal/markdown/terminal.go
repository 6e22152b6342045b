package markdown

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var colourCode = lazyregexp.New(`\x1b\[[0-9;]*m`)

// ForTerminal drops colour codes, and spells out any other character that a terminal
// would obey. It is safe for a text that comes in pieces, wherever they are cut.
func ForTerminal(text string) string {
	var safe strings.Builder
	for _, r := range strings.ReplaceAll(colourCode().ReplaceAllString(text, ""), "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			safe.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
