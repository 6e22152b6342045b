package testrunner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// block is a run of lines that belong together: a setting, a function or a recipe.
type block struct {
	blockKey
	text string
}

// blockKey names a block. The header of a section has no name.
type blockKey struct{ section, name string }

// meaningOf returns the code of the blocks with a key, without comments or blank lines.
func meaningOf(blocks []block, key blockKey) string {
	var code strings.Builder
	for _, b := range blocks {
		if b.blockKey != key {
			continue
		}
		for line := range strings.Lines(b.text) {
			trimmed := strings.TrimSpace(line)
			if trimmed != "" && trimmed[0] != '#' && trimmed[0] != ';' {
				code.WriteString(strings.TrimRight(line, " \t\n") + "\n")
			}
		}
	}
	return code.String()
}

// restoreBlocks undoes the edits to the blocks that matter.
func restoreBlocks(before, after []block, matters func(blockKey) bool) restoration {
	var edited []blockKey
	var newVersion strings.Builder
	for _, b := range slices.Concat(before, after) {
		key := b.blockKey
		if matters(key) && !slices.Contains(edited, key) && meaningOf(before, key) != meaningOf(after, key) {
			edited = append(edited, key)
			fmt.Fprintf(&newVersion, "%q %q\n", key, meaningOf(after, key))
		}
	}
	restored := slices.Clone(after)
	for _, key := range edited {
		restored = replaceBlocks(restored, before, key)
	}
	var text strings.Builder
	for _, b := range restored {
		text.WriteString(strings.TrimSuffix(b.text, "\n") + "\n")
	}
	return restoration{isEdit: len(edited) > 0, text: text.String(), newVersion: newVersion.String()}
}

// replaceBlocks puts the old blocks with a key where the first new one is, or else at the end of their section.
func replaceBlocks(blocks, before []block, key blockKey) []block {
	hasKey := func(b block) bool { return b.blockKey == key }
	old := slices.DeleteFunc(slices.Clone(before), func(b block) bool { return !hasKey(b) })
	place := slices.IndexFunc(blocks, hasKey)
	if place >= 0 {
		return slices.Insert(slices.DeleteFunc(blocks, hasKey), place, old...)
	}
	for i, b := range slices.Backward(blocks) {
		if b.section == key.section {
			return slices.Insert(blocks, i+1, old...)
		}
	}
	if key.section != "" && key.name != "" {
		blocks = append(blocks, block{blockKey{section: key.section}, "[" + key.section + "]"})
	}
	return append(blocks, old...)
}

// splitBlocks starts a block at each line for which start returns a key.
func splitBlocks(text string, start func(line string) (key blockKey, starts bool)) (blocks []block) {
	offset, begin := 0, 0
	for line := range strings.Lines(text) {
		key, starts := start(line)
		if starts || blocks == nil {
			blocks, begin = append(blocks, block{blockKey: key}), offset
		}
		offset += len(line)
		blocks[len(blocks)-1].text = text[begin:offset]
	}
	return blocks
}

var (
	iniSection = lazyregexp.New(`^\s*\[([^\]]+)\]\s*(?:[#;].*)?\s*$`)
	iniSetting = lazyregexp.New(`^(\s*)([^\s#;=:][^=:]*?)\s*(?:[=:]|$)`)
)

// splitINI takes a line that is indented further than the last setting for part of its value.
func splitINI(text string) []block {
	section, indent := "", -1
	return splitBlocks(text, func(line string) (blockKey, bool) {
		header, setting := iniSection().FindStringSubmatch(line), iniSetting().FindStringSubmatch(line)
		switch {
		case setting == nil, indent >= 0 && len(setting[1]) > indent:
			return blockKey{}, false
		case header != nil:
			section, indent = strings.TrimSpace(header[1]), -1
			return blockKey{section: section}, true
		}
		indent = len(setting[1])
		return blockKey{section: section, name: setting[2]}, true
	})
}

var (
	runnerSection = lazyregexp.New(`^(?:tool:)?pytest$`, `^coverage:`)
	toxSection    = lazyregexp.New(`^(?:tox|testenv)(?::|$)`)
	toxRunSetting = lazyregexp.New(
		`^(?:commands\w*|env_?list|ignore_(?:errors|outcome)|change_?dir|set_?env|platform)$`)
	npmRunSetting = lazyregexp.New(
		`^(?:script[-_]shell|ignore[-_]scripts|node[-_]options|if[-_]present|workspaces?)(?:\[\])?$`,
	)
)

func restorePythonINI(before, after string) restoration {
	return restoreBlocks(splitINI(before), splitINI(after), func(key blockKey) bool {
		return runnerSection().MatchString(key.section) ||
			(toxSection().MatchString(key.section) && toxRunSetting().MatchString(key.name))
	})
}

func restoreNpmrc(before, after string) restoration {
	// No value goes on over several lines here, so indentation means nothing.
	split := func(text string) []block { return splitINI(strings.Join(codeLines(text), "\n")) }
	return restoreBlocks(split(before), split(after), func(key blockKey) bool {
		return npmRunSetting().MatchString(key.name)
	})
}
