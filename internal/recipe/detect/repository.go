package detect

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/recipe"
)

var (
	ciFile = lazyregexp.New(`^(\.(github|gitea|forgejo)/workflows/[^/]+|\.gitlab-ci|\.circleci/config|\.travis)` +
		`\.ya?ml$`)
	commentLine = lazyregexp.New(`(?m)^\s*#.*$`)
	// testProject matches a folder below one of tests. A manifest there is the input of a test.
	testProject = lazyregexp.New(`(^|/)(tests?|__tests__|e2e|spec|src/it)/`)
)

// repository reads each file of a tree at most once, and keeps the first error for the end.
type repository struct {
	tree recipe.Tree
	// paths is sorted.
	paths    []string
	contents map[string]string
	err      error
}

func newRepository(tree recipe.Tree) *repository {
	return &repository{tree: tree, paths: slices.Sorted(slices.Values(tree.Paths)), contents: map[string]string{}}
}

// first returns the path of the first of the named files that is in dir, or "".
func (r *repository) first(dir string, names ...string) string {
	for _, name := range names {
		file := path.Join(dir, name)
		_, found := slices.BinarySearch(r.paths, file)
		if found {
			return file
		}
	}
	return ""
}

func (r *repository) has(dir string, names ...string) bool {
	return r.first(dir, names...) != ""
}

// nearest is like first, but goes on to the folders above dir.
func (r *repository) nearest(dir string, names ...string) string {
	file := r.first(dir, names...)
	if file != "" || dir == "." {
		return file
	}
	return r.nearest(path.Dir(dir), names...)
}

// text returns the content of file without a byte order mark or carriage returns, or "" if there is no such file.
func (r *repository) text(file string) string {
	text, known := r.contents[file]
	if known || r.err != nil || !r.has(".", file) {
		return text
	}
	content, err := r.tree.Read(file)
	if err != nil {
		r.err = fmt.Errorf("read %s: %w", file, err)
	}
	r.contents[file] = strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
	return r.contents[file]
}

// under returns the files in dir and below it.
func (r *repository) under(dir string) []string {
	if dir == "." {
		return slices.Clone(r.paths)
	}
	start, _ := slices.BinarySearch(r.paths, dir+"/")
	end, _ := slices.BinarySearch(r.paths, dir+"0") // "0" follows "/"
	return slices.Clone(r.paths[start:end])
}

// matching returns the files whose paths from dir match pattern.
func (r *repository) matching(dir string, pattern *regexp.Regexp) []string {
	return slices.DeleteFunc(r.under(dir), func(file string) bool {
		return !pattern.MatchString(strings.TrimPrefix(file, dir+"/"))
	})
}

// folders returns the folders that hold one of the named files, outer ones first. Ancillary ones are left out.
func (r *repository) folders(names ...string) []string {
	var dirs []string
	for _, file := range r.paths {
		if slices.Contains(names, path.Base(file)) && !ancillary(path.Dir(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	slices.SortFunc(dirs, func(a, b string) int {
		return strings.Compare(strings.TrimPrefix(a, "."), strings.TrimPrefix(b, "."))
	})
	return slices.Compact(dirs)
}

// ci returns the text of the CI workflows, without comments.
func (r *repository) ci() string {
	var text strings.Builder
	for _, file := range r.matching(".", ciFile()) {
		text.WriteString(r.text(file) + "\n")
	}
	return commentLine().ReplaceAllString(text.String(), "")
}

// automation returns the text that shows which tools the contributors of dir run: CI, hooks and task files.
func (r *repository) automation(dir string) string {
	text := r.text(preCommitConfig) + "\n" + r.text(r.nearest(dir, makefiles...)) + "\n" +
		r.text(r.nearest(dir, justfiles...))
	return r.ci() + commentLine().ReplaceAllString(text, "")
}

func ancillary(dir string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), recipe.Ancillary)
}

// within reports whether target is the folder dir, or lies below it.
func within(dir, target string) bool {
	return path.Clean(dir) == "." || strings.HasPrefix(target+"/", dir+"/")
}

// innermost returns the deepest of dirs that holds file, or "".
func innermost(dirs []string, file string) string {
	for file != "." {
		file = path.Dir(file)
		if slices.Contains(dirs, file) {
			return file
		}
	}
	return ""
}

// relative returns the path of target as seen from dir.
func relative(dir, target string) string {
	result, _ := filepath.Rel(dir, target) // it cannot fail for two paths inside the repository
	return result
}

// isMember reports whether the patterns of the workspace at root name dir. A leading "!" excludes.
func isMember(root string, patterns []string, dir string) bool {
	member := false
	for _, pattern := range patterns {
		glob, excludes := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(glob), relative(root, dir)) {
			member = !excludes
		}
	}
	return member
}
