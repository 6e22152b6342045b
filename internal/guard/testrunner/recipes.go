package testrunner

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// recipeFile is a justfile or a Taskfile, split into blocks.
type recipeFile struct {
	blocks []block
	// commands returns the shell commands of a recipe, and calls the names of the recipes that it runs.
	commands, calls func(recipe block) []string
}

// These are the sections of a [recipeFile]. The blocks of the section for settings bear on every recipe.
const (
	recipeSection   = "recipe"
	variableSection = "variable"
	settingSection  = "setting"
)

func readRecipeFile(tree Tree, file string) recipeFile {
	if strings.Contains(strings.ToLower(path.Base(file)), "taskfile") || strings.HasSuffix(file, "ml") {
		return recipeFile{blocks: splitTaskfile(tree.Text(file)), commands: taskCommands, calls: taskCalls}
	}
	return recipeFile{blocks: splitJustfile(tree.Text(file)), commands: justCommands, calls: justCalls}
}

func (s *shell) runJust(args arguments) {
	s.runRecipes(args, []string{"-f", "--justfile"}, "justfile", "Justfile", "JUSTFILE", ".justfile")
}

func (s *shell) runTask(args arguments) {
	s.within(&args, "-d", "--dir").runRecipes(args, []string{"-t", "--taskfile"},
		"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml")
}

func (s *shell) runRecipes(args arguments, fileFlags []string, fileNames ...string) {
	var file string
	named := args.take(fileFlags...)
	if len(named) > 0 {
		file = s.locate(named[0])
	} else {
		file = s.findUpwards(fileNames...)
	}
	if !s.chain.tree.Has(file) {
		return
	}
	recipes, names := readRecipeFile(s.chain.tree, file), args.operands()
	usesOtherFiles := slices.ContainsFunc(
		recipes.blocks,
		func(b block) bool { return includesRecipes().MatchString(b.text) },
	)
	// Where the recipe is the default one, or may be in another file, the file counts as a whole.
	if len(names) == 0 || (usesOtherFiles && !recipes.has(names[0])) {
		s.chain.addScript(file, configuration)
		names = []string{"default", "test"}
	}
	for _, name := range names {
		s.chain.followRecipe(file, recipes, name, s.from)
	}
}

func (f recipeFile) has(name string) bool {
	return slices.ContainsFunc(f.blocks, func(b block) bool { return b.blockKey == blockKey{recipeSection, name} })
}

func (c *chain) followRecipe(file string, recipes recipeFile, name string, from caller) {
	if c.recipes[file] == nil {
		c.recipes[file] = set{}
	}
	if buildName().MatchString(name) && !isCheckRecipe(name) && name != "default" && name != "all" {
		return
	}
	if !c.followsRecipe(name, from) || !c.recipes[file].add(name) {
		return
	}
	for _, recipe := range recipes.blocks {
		if recipe.blockKey != (blockKey{recipeSection, name}) {
			continue
		}
		for _, called := range recipes.calls(recipe) {
			c.followRecipe(file, recipes, called, from)
		}
		for _, command := range recipes.commands(recipe) {
			c.newShell(path.Dir(file), callerIn(name)).runText(interpolation().ReplaceAllString(command, ""))
		}
	}
}

// usedBy returns the keys of the named recipes, of the settings, and of the variables that any of those mention.
func (f recipeFile) usedBy(recipes set) map[blockKey]bool {
	used, words := map[blockKey]bool{}, set{}
	for grew := true; grew; {
		grew = false
		for _, b := range f.blocks {
			isUsed := b.section == settingSection ||
				(b.section == recipeSection && recipes[b.name]) || (b.section == variableSection && words[b.name])
			if !isUsed || used[b.blockKey] {
				continue
			}
			used[b.blockKey], grew = true, true
			for _, word := range recipeWord().FindAllString(b.text, -1) {
				words.add(word)
			}
		}
	}
	return used
}

// compareRecipeFiles finds the edits to the recipes of just and task that the base's chain runs.
func (c *comparison) compareRecipeFiles() {
	for _, file := range slices.Sorted(maps.Keys(c.baseChain.recipes)) {
		_, isWhole := c.baseChain.scripts[file]
		if isWhole || c.isSame(file) {
			continue
		}
		before, after := readRecipeFile(c.base, file), readRecipeFile(c.work, file)
		used := before.usedBy(c.baseChain.recipes[file])
		restored := restoreBlocks(before.blocks, after.blocks, func(key blockKey) bool {
			return used[key] || key.section == settingSection
		})
		// A block can be put back only in the place of its new version, and at the same indentation.
		for _, old := range before.blocks {
			isKept := slices.ContainsFunc(after.blocks, func(b block) bool {
				return b.blockKey == old.blockKey && indentOf(b.text) == indentOf(old.text)
			})
			restored.whole = restored.whole || (used[old.blockKey] && !isKept)
		}
		newlyUsed := after.usedBy(c.workChain.recipes[file])
		for _, b := range after.blocks {
			if newlyUsed[b.blockKey] {
				restored.newVersion += meaningOf(after.blocks, b.blockKey)
			}
		}
		c.recordParts(file, restored)
	}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

var (
	interpolation   = lazyregexp.New(`\{\{.*?\}\}`)
	recipeWord      = lazyregexp.New(`[\w-]+`)
	includesRecipes = lazyregexp.New(`^(?:import|mod|includes|alias)\b`)

	justVariable = lazyregexp.New(`^([\w-]+)\s*:=`)
	justSetting  = lazyregexp.New(`^((?:set|export)\s+[\w-]+)`)
	justRecipe   = lazyregexp.New(`(?m)^@?([\w-]+)[^:\n]*:(?:$|([^=\n].*))`)

	yamlKey     = lazyregexp.New(`^\s*["']?([\w:.-]+?)["']?:(?:\s|$)`)
	taskCall    = lazyregexp.New(`(?m)(?:\btask:|\bdeps:\s*\[|^\s*-)(.*)`)
	taskCommand = lazyregexp.New(`(?m)(?:^\s*-\s+(?:cmd:)?|\bcmd:|\bcmds:\s*\[)\s*["']?(.*?)["']?\]?$`)
)

// splitJustfile keeps a recipe's attributes with it.
func splitJustfile(text string) []block {
	hasAttribute := false
	blocks := splitBlocks(text, func(line string) (blockKey, bool) {
		if indentOf(line) > 0 || strings.TrimSpace(line) == "" || strings.ContainsAny(line[:1], `#)}'"`) {
			return blockKey{}, false
		}
		starts := !hasAttribute
		hasAttribute = line[0] == '['
		return blockKey{}, starts
	})
	for i, b := range blocks {
		setting, variable := justSetting().FindStringSubmatch(b.text), justVariable().FindStringSubmatch(b.text)
		recipe := justRecipe().FindStringSubmatch(b.text)
		switch {
		case setting != nil:
			blocks[i].blockKey = blockKey{settingSection, setting[1]}
		case variable != nil:
			blocks[i].blockKey = blockKey{variableSection, variable[1]}
		case recipe != nil:
			blocks[i].blockKey = blockKey{recipeSection, recipe[1]}
		}
	}
	return blocks
}

func justCalls(recipe block) []string {
	return recipeWord().FindAllString(justRecipe().FindStringSubmatch(recipe.text)[2], -1)
}

func justCommands(recipe block) (commands []string) {
	for line := range strings.Lines(continuation().ReplaceAllString(recipe.text, " ")) {
		if indentOf(line) > 0 {
			commands = append(commands, strings.TrimLeft(line, "@- \t"))
		}
	}
	return commands
}

// splitTaskfile makes a block of each task, each variable and each other key at the top level. Where the tasks are
// not written one below the other, they are together one setting.
func splitTaskfile(text string) []block {
	sections := map[string]string{"tasks": recipeSection, "vars": variableSection}
	section, indent := "", 0
	return splitBlocks(text, func(line string) (blockKey, bool) {
		key := yamlKey().FindStringSubmatch(line)
		switch {
		case key == nil:
			return blockKey{}, false
		case indentOf(line) == 0:
			section, indent = sections[key[1]], 0
			if key[1] == "includes" || (section != "" && !strings.Contains(line, "{")) {
				return blockKey{}, true
			}
			section = ""
			return blockKey{settingSection, key[1]}, true
		case section == "" || (indent > 0 && indentOf(line) > indent):
			return blockKey{}, false
		}
		indent = indentOf(line)
		return blockKey{section, key[1]}, true
	})
}

// taskCalls takes every list item for a name, since one that is a command names no task.
func taskCalls(recipe block) (names []string) {
	for _, groups := range taskCall().FindAllStringSubmatch(recipe.text, -1) {
		for item := range strings.SplitSeq(strings.TrimPrefix(strings.TrimSpace(groups[1]), "task:"), ",") {
			names = append(names, strings.Trim(item, ` "'[]{}`))
		}
	}
	return names
}

func taskCommands(recipe block) (commands []string) {
	for _, groups := range taskCommand().FindAllStringSubmatch(recipe.text, -1) {
		commands = append(commands, groups[1])
	}
	return commands
}
