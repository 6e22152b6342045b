package instructions

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

const quotedString = `"(?:[^"\\]|\\.)*"|'[^']*'`

// setting matches a key of JSON or TOML, and has its value, a string or a list of them, in its group.
func setting(keys string) *regexp.Regexp {
	const list = `\[(?:` + quotedString + `|[\s,])*\]`
	return regexp.MustCompile(`\b(?:` + keys + `)"?\s*[:=]\s*(` + quotedString + `|` + list + `)`)
}

var (
	// pathSetting matches the commands of hooks and MCP servers, and the settings that name a prompt.
	pathSetting = setting(`command|args|bash|\w*instructions_file`)
	// nameSetting matches the settings by which Gemini CLI and Codex take other names for instruction files.
	nameSetting = setting(`fileName|contextFileName|project_doc_fallback_filenames`)
	// wordInSetting has a word in its group, without a variable for the project's folder before it.
	wordInSetting = lazyregexp.New(`(?:\$\{?\w+\}?[\\"]*/)?([^\s"'\\,;&|()\[\]=]+)`)
)

// namedBySettings adds the files that the settings among loaded run or load, and returns those that exist.
func (s *search) namedBySettings(loaded []string) (named []string) {
	settings := slices.DeleteFunc(slices.Clone(loaded), func(name string) bool {
		return path.Ext(name) != ".json" && path.Ext(name) != ".toml"
	})
	for i, text := range s.base.Texts(settings) {
		for _, word := range wordsOf(pathSetting, text) {
			named = append(named, path.Clean(word), path.Join(path.Dir(settings[i]), word))
		}
		for _, word := range wordsOf(nameSetting, text) {
			s.extraNames = append(s.extraNames, strings.ToLower(path.Base(word)))
		}
	}
	for file := range s.base.Under(".") {
		if slices.Contains(s.extraNames, strings.ToLower(path.Base(file))) {
			named = append(named, file)
		}
	}
	named = slices.DeleteFunc(named, path.IsAbs)
	for _, name := range named {
		s.add(name)
	}
	return slices.DeleteFunc(named, func(name string) bool { return !s.base.Has(name) })
}

func wordsOf(setting *regexp.Regexp, text string) (words []string) {
	for _, value := range setting.FindAllStringSubmatch(text, -1) {
		for _, word := range wordInSetting().FindAllStringSubmatch(value[1], -1) {
			words = append(words, word[1])
		}
	}
	return words
}
