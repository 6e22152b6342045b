package workspace

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
)

// keepEncoding turns off the conversions that can fail on a file, or that rewrite more than its line ends.
// The attributes text and eol apply as in any clone. The attribute filter could too, but our git has no filters.
const keepEncoding = "* -ident -working-tree-encoding\n"

// noConversion keeps the project's attributes from the files of a submodule that has none of its own.
const noConversion = " -text\n"

// writeAttributes writes the attributes that override every .gitattributes, for the noted base and a tree on it.
func (w *Worktree) writeAttributes(ctx context.Context, tree string) error {
	submodules, err := w.Submodules()
	if err != nil {
		return err
	}
	attributes := []byte(w.overrides)
	for _, dir := range submodules {
		own, err := w.run(ctx, "ls-tree", "--full-tree", tree, "--", dir+"/.gitattributes")
		if err != nil {
			return err
		}
		if own == "" {
			pattern := git.ConfigValue("/" + git.PatternEscaper.Replace(dir) + "/**")
			attributes = append(attributes, pattern+noConversion...)
		}
	}
	return os.WriteFile(w.attributesFile(), attributes, 0o600)
}

// withoutUntouched drops from modified the files that are still as git checked them out.
//
// Git lists a file that was committed with CRLF, and has since been marked as text, as
// modified. Storing it would publish a change to each of its lines that nobody has made.
func (w *Worktree) withoutUntouched(ctx context.Context, f safefs.Dir, modified []string) ([]string, error) {
	listing, err := w.run(ctx, "ls-files", "-z", "--modified", "--stage", "--eol")
	if err != nil {
		return nil, err
	}
	untouched := map[string]bool{}
	for _, entry := range git.SplitNUL(listing) {
		// An entry is "MODE ID STAGE", the line ends and the path, with tabs between them.
		fields := strings.SplitN(entry, "\t", 3)
		staged, lineEnds, name := strings.Fields(fields[0]), fields[1], fields[2]
		committedWithCRLF := strings.HasPrefix(lineEnds, "i/crlf") || strings.HasPrefix(lineEnds, "i/mixed")
		if !committedWithCRLF || !f.HasMode(name, staged[0]) {
			continue
		}
		var checkedOut bytes.Buffer
		show := w.command("cat-file", "--filters", "--path="+name, staged[1])
		show.Stdout = &checkedOut
		if _, err := w.git.Run(ctx, show); err != nil {
			return nil, err
		}
		untouched[name] = f.HasContent(name, checkedOut.Bytes())
	}
	return slices.DeleteFunc(modified, func(name string) bool { return untouched[name] }), nil
}
