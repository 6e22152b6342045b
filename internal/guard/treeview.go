package guard

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// contentReader reads files for rules that have no use for errors. After the first error it returns empty files,
// and whoever made it must check err.
type contentReader struct {
	read func([]File) ([]File, error)
	err  error
}

func (r *contentReader) withContent(files ...File) []File {
	if r.err != nil || len(files) == 0 {
		return files
	}
	read, err := r.read(files)
	if err != nil {
		r.err = err
		return files
	}
	return read
}

// treeView looks up the files of a tree by path, and reads content only on demand.
type treeView struct {
	reader *contentReader
	// listed has the base's entries, sorted by path. changed overrides it, with a zero File for a deleted one.
	listed  []File
	changed map[string]File
	// links has the target of each symbolic link, by its path.
	links map[string]string
}

func newTreeView(listed []File, reader *contentReader) *treeView {
	var links []File
	for _, file := range listed {
		if file.Kind == Link {
			links = append(links, file)
		}
	}
	view := &treeView{reader: reader, listed: listed, links: map[string]string{}}
	for _, link := range reader.withContent(links...) {
		view.links[link.Path] = string(link.Content)
	}
	return view
}

// fork returns a copy of the base's view, to which changes can be applied.
func (v *treeView) fork() *treeView {
	return &treeView{reader: v.reader, listed: v.listed, changed: map[string]File{}, links: maps.Clone(v.links)}
}

func (v *treeView) apply(change Change) {
	_, isReplaced := v.changed[change.Old.Path]
	if change.Old.Path != "" && !isReplaced {
		v.changed[change.Old.Path] = File{}
		delete(v.links, change.Old.Path)
	}
	file := change.New
	if file.Path == "" {
		return
	}
	v.changed[file.Path] = File{Path: file.Path, Kind: file.Kind, ID: file.ID}
	delete(v.links, file.Path)
	if file.Kind == Link {
		v.links[file.Path] = string(file.Content)
	}
}

func (v *treeView) changedPaths() []string { return slices.Sorted(maps.Keys(v.changed)) }

func (v *treeView) search(path string) (index int, found bool) {
	return slices.BinarySearchFunc(v.listed, path, func(file File, path string) int {
		return strings.Compare(file.Path, path)
	})
}

// entry returns what is at exactly this path, without content, or a zero File.
func (v *treeView) entry(path string) File {
	file, isChanged := v.changed[path]
	if isChanged {
		return file
	}
	index, found := v.search(path)
	if !found {
		return File{}
	}
	return v.listed[index]
}

// Follow returns where a path leads, and the links on the way. The end is empty if it is outside the tree.
func (v *treeView) Follow(path string) (end string, via []string) {
	end, via, _ = follow(v.links, path)
	return end, via
}

// target returns the entry that a path leads to, without content, or a zero File.
func (v *treeView) target(path string) File {
	end, _ := v.Follow(path)
	return v.entry(end)
}

// ID returns git's name for the content that a path leads to, or "" if it leads to no file.
func (v *treeView) ID(path string) string { return v.target(path).ID }

// Has reports whether a path leads to a file.
func (v *treeView) Has(path string) bool { return v.target(path).Path != "" }

// Text returns the content that a path leads to, as [asText] has it. It is empty if there is no such file.
func (v *treeView) Text(path string) string { return v.Texts([]string{path})[0] }

// Texts is [treeView.Text] for many paths in one read.
func (v *treeView) Texts(paths []string) []string {
	var files []File
	var positions []int
	for i, path := range paths {
		file := v.target(path)
		if file.Path != "" {
			files, positions = append(files, file), append(positions, i)
		}
	}
	texts := make([]string, len(paths))
	for i, file := range v.reader.withContent(files...) {
		texts[positions[i]] = string(asText(file.Content))
	}
	return texts
}

// Links returns the paths of the symbolic links, sorted.
func (v *treeView) Links() []string { return slices.Sorted(maps.Keys(v.links)) }

// Under yields the paths at any depth below a folder, in no fixed order. The root is ".".
func (v *treeView) Under(folder string) iter.Seq[string] {
	prefix := strings.TrimPrefix(folder+"/", "./")
	return func(yield func(string) bool) {
		first, _ := v.search(prefix)
		for _, file := range v.listed[first:] {
			if !strings.HasPrefix(file.Path, prefix) {
				break
			}
			_, isChanged := v.changed[file.Path]
			if !isChanged && !yield(file.Path) {
				return
			}
		}
		for path, file := range v.changed {
			if file.Path != "" && strings.HasPrefix(path, prefix) && !yield(path) {
				return
			}
		}
	}
}
