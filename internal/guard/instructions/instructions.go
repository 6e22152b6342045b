// Package instructions finds the files of a repository that could instruct or configure an agent's program.
package instructions

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// Tree is the base of a change. Its paths are relative to its root.
type Tree interface {
	// Under yields the paths at any depth below a folder. The root is ".".
	Under(folder string) iter.Seq[string]
	// Links returns the paths of the symbolic links.
	Links() []string
	// Follow returns where a path leads, and the links on the way. The end is empty if it is outside the tree.
	Follow(path string) (end string, via []string)
	// Has reports whether a path leads to a file.
	Has(path string) bool
	// Texts returns the content of files in UTF-8, and "" for each that is missing.
	Texts(paths []string) []string
}

// Changed returns the changed paths that must be put back as the base has them, so that an agent's program
// loads only the base's instructions. With trustSettings, the files that the program's settings name count too.
//
// Only the base decides what is loaded: an import or a link that the change adds is gone once its file is put back.
func Changed(base Tree, changed []string, trustSettings bool) []string {
	if len(changed) == 0 {
		return nil
	}
	s := &search{base: base, files: map[string]bool{}, folders: map[string]bool{}, scanned: map[string]bool{}}
	s.findMounts()
	loaded := s.loadedFiles()
	if trustSettings {
		loaded = append(loaded, s.namedBySettings(loaded)...)
	}
	s.followImports(loaded)
	return slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !s.affects(name) })
}

// search collects what the programs load from the base.
type search struct {
	base   Tree
	mounts []mount
	// files has the paths that are loaded if they exist, with the links on the way to them, and folders has the
	// folders above those. Both are in lower case, since some file systems ignore case.
	files, folders map[string]bool
	// extraNames are the names that the settings give to instruction files.
	extraNames []string
	// scanned has the files whose imports have been followed.
	scanned map[string]bool
}

// mount is a link by which the programs see target, and all below it, under the path name.
type mount struct{ name, target string }

// nameOf returns the path under which the mount shows a file.
func (m mount) nameOf(file string) (name string, shown bool) {
	if m.target == "." {
		return path.Join(m.name, file), true
	}
	rest, shown := strings.CutPrefix(file+"/", m.target+"/")
	return path.Join(m.name, rest), shown
}

// findMounts follows the links that the programs would, and the links in the folders that those lead to.
func (s *search) findMounts() {
	links := s.base.Links()
	followed := map[string]bool{}
	for queue := []mount{{name: ".", target: "."}}; len(queue) > 0; queue = queue[1:] {
		for _, link := range links {
			name, shown := queue[0].nameOf(link)
			if !shown || followed[link] || (!isLoaded(name) && !holdsLoaded(name)) {
				continue
			}
			followed[link] = true
			target := s.add(link)
			if target != "" {
				s.mounts = append(s.mounts, mount{name: name, target: target})
				queue = append(queue, mount{name: name, target: target})
			}
		}
	}
}

// add records that a path is loaded, and returns where it leads.
func (s *search) add(name string) string {
	end, via := s.base.Follow(name)
	for _, file := range append(via, end) {
		file = strings.ToLower(file)
		s.files[file] = true
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			s.folders[folder] = true
		}
	}
	return end
}

// loadedFiles returns the base's files that the programs look for, by the paths under which they find them.
func (s *search) loadedFiles() (names []string) {
	for _, m := range append([]mount{{name: ".", target: "."}}, s.mounts...) {
		if s.base.Has(m.target) {
			names = append(names, m.name)
		}
		for file := range s.base.Under(m.target) {
			if m.name != "." {
				file, _ = m.nameOf(file)
			}
			if isLoaded(file) {
				s.add(file)
				names = append(names, file)
			}
		}
	}
	return names
}

// importReference has the path of an import in its group. A backtick before the @ makes it a quotation.
var importReference = lazyregexp.New(`(?:^|[\s*_~(\[>|])@((?:\\ |\S)+)`)

// followImports adds what the Markdown files among loaded import, to any depth.
func (s *search) followImports(loaded []string) {
	queue := slices.DeleteFunc(loaded, func(name string) bool { return !isMarkdown(name) })
	for len(queue) > 0 {
		var imported []string
		for i, text := range s.base.Texts(queue) {
			// The programs differ in whether a linked file's imports start from the link or from its target.
			target, _ := s.base.Follow(queue[i])
			for _, reference := range importsIn(text) {
				imported = append(imported, path.Join(path.Dir(queue[i]), reference))
				imported = append(imported, path.Join(path.Dir(target), reference))
			}
		}
		queue = nil
		for _, name := range imported {
			target := s.add(name)
			if !s.scanned[target] && s.base.Has(target) {
				s.scanned[target] = true
				queue = append(queue, name)
			}
		}
	}
}

// importsIn returns each import as it is written, and without the punctuation or fragment that may follow it.
func importsIn(text string) (references []string) {
	for _, groups := range importReference().FindAllStringSubmatch(text, -1) {
		written := strings.ReplaceAll(groups[1], `\ `, " ")
		bare, _, _ := strings.Cut(written, "#")
		bare, _, _ = strings.Cut(bare, "](")
		references = append(references, written, strings.TrimRight(bare, `.,;:!?)]*_~|"'`))
	}
	return references
}

// affects reports whether a change at this path could alter what is loaded.
func (s *search) affects(name string) bool {
	lower := strings.ToLower(name)
	// Only a link or a file can be at the path of a folder, and it then stands in that folder's place.
	if isLoaded(name) || holdsLoaded(name) || s.files[lower] || s.folders[lower] {
		return true
	}
	if slices.Contains(s.extraNames, path.Base(lower)) {
		return true
	}
	for _, m := range s.mounts {
		alias, shown := m.nameOf(name)
		if shown && (isLoaded(alias) || holdsLoaded(alias)) {
			return true
		}
	}
	return s.isInPlaceOfLoaded(name)
}

// isInPlaceOfLoaded reports whether a path is in a folder that the change has put where the base has a loaded file
// or link. That one cannot come back while the folder is there.
func (s *search) isInPlaceOfLoaded(name string) bool {
	_, via := s.base.Follow(name)
	if len(via) > 0 && s.files[strings.ToLower(via[0])] {
		return true
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if s.files[strings.ToLower(folder)] && s.base.Has(folder) {
			return true
		}
	}
	return false
}
