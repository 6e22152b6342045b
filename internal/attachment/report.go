package attachment

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// maxNamedLeftOut bounds a list of the files that are left out, since an issue may link any number.
const maxNamedLeftOut = 100

// Report returns the text that tells people which files are left out and why, and an id of that set of files.
// Both are empty if there is nothing to tell.
func Report(files []File) (text, setID string) {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.Stored.LeftOut == "" || f.Announced })
	if len(files) == 0 {
		return "", ""
	}
	var keys []string
	for _, file := range files {
		keys = append(keys, file.Key())
	}
	return "The agents work without these files:\n" + listLeftOut(files), idOfSet(keys)
}

func listLeftOut(files []File) string {
	var lines []string
	for _, file := range files[:min(len(files), maxNamedLeftOut)] {
		lines = append(lines, fmt.Sprintf("- %s: %s", label(file.Label()), file.Stored.LeftOut))
	}
	if more := len(files) - maxNamedLeftOut; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// idOfSet returns a short id of some strings, whatever their order.
func idOfSet(members []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Sorted(slices.Values(members))))
	return fmt.Sprintf("%x", sum[:8])
}
