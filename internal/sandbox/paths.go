package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is where the kernel, too, gives up on a path.
const maxLinks = 40

// trace is [filepath.EvalSymlinks] that also returns the links on the way, all of
// which must be in the sandbox for the path to work there.
func trace(path string) (resolved string, links []link, err error) {
	if !filepath.IsAbs(path) {
		return "", nil, fs.ErrInvalid
	}
	resolved = "/"
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil {
			return "", nil, err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			return "", nil, cmp.Or(err, fs.ErrInvalid)
		}
		links, rest = append(links, link{path: next, target: target}), append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links, nil
}

// resolveAll returns the paths that exist, with their links resolved.
func resolveAll(paths []string) []string {
	var all []string
	for _, path := range paths {
		if resolved, _, err := trace(path); err == nil {
			all = append(all, resolved)
		}
	}
	return all
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && dir != "" && (rest == "" || rest[0] == '/')
}
