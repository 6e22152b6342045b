package publish

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gosimple/unidecode"
)

// BranchName returns swarm/<identifier>-<slug>. A title in any script becomes
// ASCII; one without letters or digits adds nothing.
func BranchName(identifier, title string) string {
	title = title[:min(len(title), 8*maxSlugLength)]
	if utf8.RuneCountInString(title) < len(title) { // loading the tables takes 10 ms
		title = unidecode.Unidecode(title)
	}
	words := strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(title), "-"), "-")
	if len(words) > maxSlugLength {
		words = words[:maxSlugLength+1]
		if lastBreak := strings.LastIndexByte(words, '-'); lastBreak > 0 {
			words = words[:lastBreak]
		}
		words = words[:min(len(words), maxSlugLength)]
	}
	return strings.TrimSuffix("swarm/"+identifier+"-"+words, "-")
}

const maxSlugLength = 40

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
