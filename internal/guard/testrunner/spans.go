package testrunner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// span is a range of bytes in a text.
type span struct{ start, end int }

// restoreSpans undoes the edits to the spans that find returns. It puts filler in place of one that the base lacks.
func restoreSpans(before, after, filler string, find func(text string) []span) restoration {
	meaning := func(text string, spans []span) (words []string) {
		for _, s := range spans {
			words = append(words, strings.Fields(text[s.start:s.end])...)
		}
		return words
	}
	oldSpans, newSpans := find(before), find(after)
	newWords := meaning(after, newSpans)
	restored := restoration{
		isEdit: !slices.Equal(meaning(before, oldSpans), newWords), newVersion: strings.Join(newWords, " "),
		whole: len(oldSpans) > len(newSpans), text: after,
	}
	for i, s := range slices.Backward(newSpans) {
		replacement := filler
		if i < len(oldSpans) {
			replacement = before[oldSpans[i].start:oldSpans[i].end]
		}
		restored.text = restored.text[:s.start] + replacement + restored.text[s.end:]
	}
	return restored
}

// curlyLiteral matches the comments and strings of JavaScript, Groovy and Kotlin.
var curlyLiteral = lazyregexp.New(`//.*`, `(?s:/\*.*?\*/)`, `"(?:[^"\\\n]|\\.)*"`, `'(?:[^'\\\n]|\\.)*'`, "`[^`]*`")

// bracedAfter returns a finder of the blocks whose opening brace is the end of a match.
func bracedAfter(opening *regexp.Regexp) func(text string) []span {
	return func(text string) (spans []span) {
		code := curlyLiteral().ReplaceAllStringFunc(text, func(literal string) string {
			if strings.Trim(literal, `"'`) == "test" {
				return literal
			}
			return blankOut(literal)
		})
		end := 0
		for _, match := range opening.FindAllStringIndex(code, -1) {
			if match[0] >= end {
				end = closingBrace(code, match[1]-1)
				spans = append(spans, span{match[1] - 1, end})
			}
		}
		return spans
	}
}

// closingBrace returns the offset after the brace that closes the one at start, or the end of the code.
func closingBrace(code string, start int) int {
	depth := 0
	for i := start; i < len(code); i++ {
		switch code[i] {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(code)
}

var (
	viteTestBlock   = lazyregexp.New(`\btest["']?\s*:\s*\{`)
	gradleTestBlock = lazyregexp.New(`(?m)^\s*(?:tasks\.)?test\s*\{`,
		`\btasks\.(?:withType|named|getByName)(?:<Test>(?:\([^()]*\))?|`+
			`\((?:Test|["']test["'])[^()]*\))(?:\.configureEach)?\s*\{`)
	// mavenTestSetting matches a property that skips tests or ignores their result.
	mavenTestSetting = lazyregexp.New(`<(?:skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore)>[^<]*</[\w.]+>`)
	mavenPlugin      = lazyregexp.New(`(?s)<plugin>.*?</plugin>`)
	mavenSettings    = lazyregexp.New(`(?s)<configuration\b.*</configuration>`)
)

func restoreViteConfig(before, after string) restoration {
	return restoreSpans(before, after, "{}", bracedAfter(viteTestBlock()))
}

func restoreGradleBuild(before, after string) restoration {
	return restoreSpans(before, after, "{}", bracedAfter(gradleTestBlock()))
}

// restorePOM undoes the edits to the settings of Surefire and Failsafe, and then those to the properties.
func restorePOM(before, after string) restoration {
	plugins := restoreSpans(before, after, "", func(text string) (spans []span) {
		for _, plugin := range mavenPlugin().FindAllStringIndex(text, -1) {
			element := text[plugin[0]:plugin[1]]
			settings := mavenSettings().FindStringIndex(element)
			runsTests := strings.Contains(element, "maven-surefire-plugin") ||
				strings.Contains(element, "maven-failsafe-plugin")
			if runsTests && settings != nil {
				spans = append(spans, span{plugin[0] + settings[0], plugin[0] + settings[1]})
			}
		}
		return spans
	})
	properties := restoreSpans(before, plugins.text, "", func(text string) (spans []span) {
		for _, match := range mavenTestSetting().FindAllStringIndex(text, -1) {
			spans = append(spans, span{match[0], match[1]})
		}
		return spans
	})
	return restoration{
		isEdit: plugins.isEdit || properties.isEdit, whole: plugins.whole || properties.whole,
		text: properties.text, newVersion: plugins.newVersion + properties.newVersion,
	}
}
