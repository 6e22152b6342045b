package source

import (
	"path"
	"slices"
	"strings"
)

// Language is a programming language that the registry can parse.
type Language string

// The languages.
const (
	Go         Language = "Go"
	Python     Language = "Python"
	TypeScript Language = "TypeScript"
	JavaScript Language = "JavaScript"
	Rust       Language = "Rust"
	Java       Language = "Java"
)

// LanguageOf returns "" for a file in none of them.
func LanguageOf(file string) Language {
	switch path.Ext(file) {
	case ".go":
		return Go
	case ".py", ".pyi":
		return Python
	case ".ts", ".tsx", ".mts", ".cts":
		return TypeScript
	case ".js", ".jsx", ".mjs", ".cjs":
		return JavaScript
	case ".rs":
		return Rust
	case ".java":
		return Java
	}
	return ""
}

// Format names the parser that reads a file. It is the name of a [Language], or one of the constants below.
type Format string

// The formats that are not languages.
const (
	// TSX is also the grammar for JavaScript. It cannot read TypeScript's `<T>value`.
	TSX         Format = "TSX"
	GoMod       Format = "go.mod"
	CargoToml   Format = "Cargo.toml"
	PackageJSON Format = "package.json"
	TSConfig    Format = "tsconfig.json"
	// OtherCode is code in a language that has no parser. Only its words are read.
	OtherCode Format = "other code"
)

// FormatOf returns "" for a file that no parser reads.
func FormatOf(file string) Format {
	switch name, language := path.Base(file), LanguageOf(file); {
	case language == JavaScript || strings.HasSuffix(name, ".tsx"):
		return TSX
	case language != "":
		return Format(language)
	case name == string(GoMod) || name == string(CargoToml) || name == string(PackageJSON):
		return Format(name)
	case strings.HasSuffix(name, ".json") &&
		(strings.Contains(file, "tsconfig") || strings.Contains(file, "typescript-config") || name == "jsconfig.json"):
		return TSConfig // shared ones have any name, in a package that is called after them
	case isOtherCode(file):
		return OtherCode
	}
	return ""
}

var (
	vendorFolders = []string{
		"vendor", "_vendor", "node_modules", "bower_components", "third_party", "site-packages", ".venv", ".yarn",
	}
	bundleFolders  = []string{"dist", ".next"}
	generatedNames = []string{"package-lock.json", "pnpm-lock.yaml", "go.sum"}
	generatedEnds  = []string{".lock", ".min.js", ".min.css", ".js.map", ".css.map", ".pyc"}
	testFolders    = []string{"test", "tests", "__tests__", "spec"}
)

// IsVendored reports whether a path leads into a copy of someone else's code.
func IsVendored(file string) bool {
	file, _, _ = strings.Cut(file, "src/main/java/") // below that, folders are the names of packages
	file, _, _ = strings.Cut(file, "src/test/java/")
	return inFolder(file, vendorFolders...)
}

// IsGenerated reports whether its path alone shows that a tool wrote a file.
func IsGenerated(file string) bool {
	isBundle := LanguageOf(file) == JavaScript || strings.HasSuffix(file, ".d.ts")
	return (isBundle && inFolder(file, bundleFolders...)) || slices.Contains(generatedNames, path.Base(file)) ||
		slices.ContainsFunc(generatedEnds, func(end string) bool { return strings.HasSuffix(file, end) })
}

// IsFixture reports whether a file is input to tests, and no code even if it looks it.
func IsFixture(file string) bool { return inFolder(file, "testdata", "__fixtures__", "__snapshots__") }

// IsTest reports whether a file is a test by its language's conventions.
func IsTest(file string) bool {
	_, named := Subject(file)
	switch language := LanguageOf(file); {
	case named:
		return !IsFixture(file)
	case language == Python || language == Rust:
		isSuite := language == Rust && path.Base(path.Dir(file)) == "tests" && path.Base(file) != "mod.rs"
		return (isSuite || Stem(file) == "tests") && !IsFixture(file)
	case language == TypeScript || language == JavaScript:
		return inFolder(file, testFolders...) && !inFolder(file, "fixtures") && !IsFixture(file)
	}
	return false
}

// Subject returns the [Stem] of the file that a test is named after, if it is named as a test.
func Subject(file string) (stem string, ok bool) {
	var prefixes, suffixes []string
	switch path.Ext(file) {
	case ".go":
		suffixes = []string{"_test"}
	case ".py", ".rb", ".c", ".cc", ".cpp", ".exs", ".dart", ".sh", ".lua":
		prefixes, suffixes = []string{"test_"}, []string{"_test", "_spec"}
	case ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs":
		suffixes = []string{".test", ".spec", "_test", ".e2e-spec"}
	case ".java", ".kt", ".scala", ".cs", ".php", ".swift":
		suffixes = []string{"Test", "Tests"}
		if inFolder(file, testFolders...) {
			prefixes, suffixes = []string{"Test"}, []string{"Test", "Tests", "IT", "Spec"}
		}
	}
	for _, suffix := range suffixes {
		if stem, ok := strings.CutSuffix(Stem(file), suffix); ok {
			return stem, true
		}
	}
	for _, prefix := range prefixes {
		if stem, ok := strings.CutPrefix(Stem(file), prefix); ok {
			return stem, true
		}
	}
	return "", false
}

// Stem returns a file's name without its folders and its last extension.
func Stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func inFolder(file string, names ...string) bool {
	for {
		folder, rest, ok := strings.Cut(file, "/")
		if !ok || slices.Contains(names, folder) {
			return ok
		}
		file = rest
	}
}
