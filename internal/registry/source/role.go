package source

import (
	"path"
	"strings"
)

// Role is what a file is for, as far as its path tells.
type Role uint8

// The roles.
const (
	// RoleSource is the code of the product itself.
	RoleSource Role = iota
	// RoleTest is a test, or code that serves tests.
	RoleTest
	// RoleExample is code that shows or measures the product.
	RoleExample
	// RoleOther is what is no code: documents, settings and assets.
	RoleOther
	// RoleFixture is the input or the expected output of a test.
	RoleFixture
	// RoleDerived is a file that follows from others: a tool's output, a vendored copy or a changelog.
	RoleDerived
)

var derivedMarks = []string{".pb.", "_pb2.", "_pb2_grpc.", ".gen.", "_gen.", ".generated.", "_generated.", ".g.dart"}

// RoleOf returns the role of the file at a path.
func RoleOf(file string) Role {
	name, byFolder := path.Base(file), roleOfFolders(file)
	isCode := LanguageOf(file) != "" || isOtherCode(file)
	switch {
	case byFolder == RoleFixture || strings.HasSuffix(name, ".snap") || strings.HasSuffix(name, ".golden"):
		return RoleFixture
	case byFolder == RoleDerived || IsVendored(file) || IsGenerated(file) || hasDerivedMark(name):
		return RoleDerived
	case !isCode && byFolder == RoleTest:
		return RoleFixture
	case !isCode && isChangelog(name):
		return RoleDerived
	case !isCode:
		return RoleOther
	case IsTest(file) || name == "conftest.py":
		return RoleTest
	}
	return byFolder
}

// roleOfFolders returns the highest of the roles that a path's folders give it.
func roleOfFolders(file string) Role {
	folders, _ := path.Split(file)
	folders, _, _ = strings.Cut(folders, "src/main/") // below that, folders are the names of packages
	role := RoleSource
	for folder := range strings.SplitSeq(folders, "/") {
		switch folder {
		case "test", "tests", "__tests__", "spec", "e2e", "__mocks__":
			role = max(role, RoleTest)
		case "example", "examples", "samples", "bench", "benches", "benchmark", "benchmarks", "doc", "docs":
			role = max(role, RoleExample)
		case "testdata", "test-data", "test_data", "fixture", "fixtures", "__fixtures__", "__snapshots__":
			role = max(role, RoleFixture)
		case "generated", "__generated__", ".changeset", "changelog", "changelog.d":
			role = max(role, RoleDerived)
		}
	}
	return role
}

func hasDerivedMark(name string) bool {
	for _, mark := range derivedMarks {
		if strings.Contains(name, mark) {
			return true
		}
	}
	return false
}

func isChangelog(name string) bool {
	switch strings.ToLower(Stem(name)) {
	case "changelog", "changes", "history", "news", "authors":
		return true
	}
	return false
}

// isOtherCode reports whether a file is code in a language that is no [Language].
func isOtherCode(file string) bool {
	switch path.Ext(file) {
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm", ".cs", ".fs", ".kt", ".scala", ".groovy", ".clj",
		".rb", ".php", ".swift", ".dart", ".ex", ".exs", ".erl", ".hs", ".ml", ".lua", ".pl", ".pm", ".jl", ".zig",
		".pyx", ".vue", ".svelte", ".astro", ".sh", ".bash", ".sql", ".proto":
		return true
	}
	return false
}
