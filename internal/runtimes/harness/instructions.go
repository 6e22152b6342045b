package harness

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxInstructionBytes is how much of one instructions file an agent is handed.
const maxInstructionBytes = 64 << 10

// InstructionFiles are the files in which a repository instructs agents.
var InstructionFiles = []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"}

// Instructions returns the text of the worktree's instructions files, but for those
// that the program reads by itself, and copies of them. It follows no link out.
func Instructions(worktree string, readByProgram ...string) string {
	var told []string
	var text strings.Builder
	for _, name := range slices.Concat(readByProgram, InstructionFiles) {
		// In UTF-16 a text can take twice the bytes. What cannot be decoded is replaced.
		decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop),
			ReadInside(worktree, name, 2*(maxInstructionBytes+2)))
		content := strings.TrimSpace(string(decoded))
		if content == "" || slices.Contains(told, content) {
			continue
		}
		told = append(told, content)
		if slices.Contains(readByProgram, name) {
			continue
		}
		if len(content) > maxInstructionBytes {
			content = content[:maxInstructionBytes] + "\n[… the rest is in the file …]"
		}
		fmt.Fprintf(&text, "The repository's instructions in %s:\n\n%s\n\n", name, strings.ToValidUTF8(content, ""))
	}
	return text.String()
}
