package testrunner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const manifestName = "package.json"

// runnerSections are the members of a package.json that hold the settings of a test runner.
var runnerSections = []string{"jest", "mocha", "ava", "c8", "nyc", "tap"}

// members are the values of a JSON object, by their keys.
type members map[string]json.RawMessage

// parseMembers returns nil for anything but an object.
func parseMembers(text []byte) (object members) {
	err := json.Unmarshal(text, &object)
	if err != nil {
		return nil
	}
	return object
}

// canonical returns a member in one form however it was laid out, or "" if it is missing.
func (m members) canonical(name string) string {
	var text string
	err := json.Unmarshal(m[name], &text)
	if err == nil {
		return fmt.Sprintf("%q", text)
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, m[name]) // it fails only for a missing member, and then writes nothing
	return compact.String()
}

func scriptsIn(tree Tree, manifest string) members {
	return parseMembers(parseMembers([]byte(tree.Text(manifest)))["scripts"])
}

// runPackageManager follows a call of npm, pnpm, yarn or bun.
func (s *shell) runPackageManager(program string, args arguments) {
	// What follows a `--` is for the script, unless it is the program that `exec` runs.
	end := slices.Index(args, "--")
	if end > 0 && args[0] != "exec" {
		args = args[:end]
	}
	s = s.within(&args, "--prefix", "--cwd", "--dir", "-C")
	selectors := []string{"--workspace", "--filter", "-F"}
	if program == "npm" {
		selectors = append(selectors, "-w")
	}
	inWorkspaces := len(args.take(selectors...)) > 0 || slices.ContainsFunc(args, func(word string) bool {
		return slices.Contains(
			[]string{"--workspaces", "-ws", "--ws", "-r", "--recursive", "workspace", "workspaces"},
			word,
		)
	})
	args.take("--loglevel", "--reporter")
	operands := args.operands()
	if len(operands) == 0 {
		return
	}
	if slices.Contains([]string{"t", "tst", "it", "cit", "install-test"}, operands[0]) {
		operands[0] = "test"
	}
	verb := operands[0]
	rest := args[slices.IndexFunc(args, func(word string) bool { return !isFlag(word) }):]
	switch {
	case inWorkspaces:
		s.runInWorkspaces(operands)
	case verb == "exec", verb == "dlx", verb == "x":
		s.runWrapper(rest[1:])
	case (verb == "run" || verb == "run-script") && len(operands) > 1:
		s.runPackageScripts(operands[1])
	case program == "npm" && verb != "test", program == "bun" && verb == "test", verb == "install":
	default:
		// The others take the name of a script, or else of a program, without a verb.
		s.runPackageScripts(verb)
		if verb != "test" {
			s.run(rest)
		}
	}
}

// runPackageScripts follows scripts of the nearest package. A name may be a pattern, as npm-run-all takes them.
func (s *shell) runPackageScripts(names ...string) {
	manifest := s.findUpwards(manifestName)
	if manifest != "" {
		s.chain.followPackageScripts(manifest, names, s.from)
	}
}

func (s *shell) runConcurrently(args arguments) {
	for _, command := range slices.DeleteFunc(args, isFlag) {
		script, isScript := strings.CutPrefix(command, "npm:")
		if isScript {
			s.runPackageScripts(script)
		} else {
			s.subshell(s.from).runText(command)
		}
	}
}

// runInWorkspaces follows scripts in the packages that the change touches. It reads the others only if the change
// touches a script that they might share.
func (s *shell) runInWorkspaces(names []string) {
	folders := set{}
	files := s.chain.changed
	if slices.ContainsFunc(files, mayBeSharedScript) {
		files = slices.Collect(s.chain.tree.Under("."))
		files = slices.DeleteFunc(files, func(file string) bool { return path.Base(file) != manifestName })
	}
	for _, file := range files {
		for folder := range upwards(path.Dir(file)) {
			folders.add(folder)
		}
	}
	for _, folder := range folders.sorted() {
		manifest := path.Join(folder, manifestName)
		if folder != s.locate(".") && s.chain.tree.Has(manifest) && !isSample(manifest) {
			s.chain.followPackageScripts(manifest, names, s.from)
		}
	}
}

func mayBeSharedScript(file string) bool {
	return path.Ext(file) == ".sh" || toolingFolder().MatchString(file) || ciFolder().MatchString(file)
}

func (c *chain) guessPackageScripts(manifest string) {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(scriptsIn(c.tree, manifest))), func(name string) bool {
		return !testWord().MatchString(name)
	})
	c.followPackageScripts(manifest, names, fromTest)
}

func (c *chain) followPackageScripts(manifest string, patterns []string, from caller) {
	if c.packageScripts[manifest] == nil {
		c.packageScripts[manifest] = set{}
	}
	scripts := scriptsIn(c.tree, manifest)
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		isCalled := slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // a malformed pattern matches nothing
			return matches || pattern == name
		})
		if !isCalled || !c.followsRecipe(name, from) {
			continue
		}
		// The hooks are recorded even where they are missing, so that an added one is removed.
		for _, step := range []string{"pre" + name, name, "post" + name} {
			var command string
			_ = json.Unmarshal(scripts[step], &command) // a missing script runs nothing
			if c.packageScripts[manifest].add(step) {
				c.newShell(path.Dir(manifest), callerIn(step)).runText(command)
			}
		}
	}
}

// compareManifests finds the edits to the scripts and runner sections of each package.json that the base has.
func (c *comparison) compareManifests() {
	for _, manifest := range slices.Sorted(maps.Keys(c.baseChain.packageScripts)) {
		switch {
		case c.isSame(manifest), c.isOfAddedOrRemovedPackage(manifest):
		case c.work.Has(manifest):
			c.compareManifest(manifest)
		case len(c.baseChain.packageScripts[manifest]) > 0:
			c.revert(manifest)
		}
	}
}

func (c *comparison) compareManifest(manifest string) {
	text := []byte(c.work.Text(manifest))
	before, after := parseMembers([]byte(c.base.Text(manifest))), parseMembers(text)
	scriptsBefore, scriptsAfter := parseMembers(before["scripts"]), parseMembers(after["scripts"])
	editedSections := differingMembers(before, after, runnerSections)
	editedScripts := differingMembers(scriptsBefore, scriptsAfter, c.baseChain.packageScripts[manifest].sorted())

	var newVersion strings.Builder
	for _, name := range editedSections {
		fmt.Fprintf(&newVersion, "%s %s\n", name, after.canonical(name))
	}
	reached := union(c.baseChain.packageScripts[manifest], c.workChain.packageScripts[manifest])
	for _, name := range differingMembers(scriptsBefore, scriptsAfter, reached.sorted()) {
		fmt.Fprintf(&newVersion, "script %q %s\n", name, scriptsAfter.canonical(name))
	}
	if len(editedSections)+len(editedScripts) == 0 {
		if scriptsBefore["test"] == nil && scriptsAfter["test"] != nil {
			c.record(Edit{Path: manifest, Undo: Nothing, NewVersion: newVersion.String()})
		}
		return
	}
	if after == nil {
		c.revert(manifest)
		return
	}
	if len(editedScripts) > 0 {
		scripts := withMembers(after["scripts"], scriptsBefore, editedScripts)
		text = withMembers(text, members{"scripts": scripts}, []string{"scripts"})
	}
	text = withMembers(text, before, editedSections)
	c.record(Edit{Path: manifest, Undo: Rewrite, Text: string(text), NewVersion: newVersion.String()})
}

func differingMembers(before, after members, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return before.canonical(name) == after.canonical(name)
	})
}

// withMembers returns a JSON object with the named members as source has them, or without those that source lacks.
// The others keep their order, which has a meaning in "exports". Anything but an object counts as an empty one.
func withMembers(text []byte, source members, names []string) []byte {
	document, err := hujson.Parse(text)
	object, isObject := document.Value.(*hujson.Object)
	if err != nil || !isObject {
		object = &hujson.Object{}
		document = hujson.Value{Value: object}
	}
	for _, name := range names {
		isNamed := func(member hujson.ObjectMember) bool {
			literal, _ := member.Name.Value.(hujson.Literal) // a name is always a literal
			return literal.String() == name
		}
		member := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}}
		position := slices.IndexFunc(object.Members, isNamed)
		if position < 0 {
			position = len(object.Members)
		} else {
			member = object.Members[position]
		}
		object.Members = slices.DeleteFunc(object.Members, isNamed)
		if source[name] != nil {
			member.Value.Value = hujson.Literal(source[name])
			object.Members = slices.Insert(object.Members, position, member)
		}
	}
	if len(object.Members) > 0 {
		// Space after the last value would be written with a comma after it.
		object.Members[len(object.Members)-1].Value.AfterExtra = nil
	}
	return document.Pack()
}
