package testrunner

import (
	"path"
	"strings"

	"github.com/openswarm/openswarm/internal/guard/testfile"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	// testWord matches a name with "test" as a word of its own, which "latest" has not.
	testWord = lazyregexp.New(`(?i:(?:^|[^a-z])(?:pre|post|run|unit|doc|py|self|smoke)?test(?:s|suite|all)?(?:$|[^a-z]))`,
		`^test[A-Z]`, `[a-z]Tests?(?:$|[^a-z])`)
	// checkRecipe matches the other names of recipes that check the code.
	checkRecipe = lazyregexp.New(`(?i)(?:^|[^a-z])(?:` + checkWords + `)(?:$|[^a-z])`)
	// checkScript is stricter, since check_password.sh is as likely to be the code under test.
	checkScript = lazyregexp.New(`(?i)^(?:(?:run|ci)[-_]?)?(?:` + checkWords + `)(?:[-_](?:all|ci))?$`)
	// buildName matches the names of recipes and scripts that make or fetch what the tests need.
	buildName = lazyregexp.New(`(?i)^(?:pre|post|re)?(?:all|default|build|compile|bundle|gen|generate|codegen|` +
		`install|deps|vendor|setup|bootstrap|configure|prepare|migrate|clean|dist|libs?|release)(?:$|[^a-z])`)
	// productPath matches where a project keeps the program itself.
	productPath = lazyregexp.New(
		`(?:^|/)(?:src|lib|cmd|app|examples?)/`,
		`(?:^|/)(?:main|__main__|index|app|cli|server)\.\w+$`,
	)
	// toolingFolder matches where a project keeps the scripts of its developers.
	toolingFolder  = lazyregexp.New(`(?:^|/)(?:scripts?|tools?|hack|dev|build-aux)/`)
	templateFolder = lazyregexp.New(`(?:^|/)templates?(?:-[^/]*)?/`)
	ciFolder       = lazyregexp.New(`(?:^|/)\.?ci/`)
	shellShebang   = lazyregexp.New(`^#!.*\b(?:ba|da|z|k|a)?sh\b`)
)

const checkWords = `checks?|verify|ci|lint|unit|integration|e2e|specs?|smoke|cov|cover|coverage|regress(?:ion)?`

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// isCheckRecipe reports whether the name of a script, rule or task says that it checks the code.
func isCheckRecipe(name string) bool {
	return testWord().MatchString(name) || checkRecipe().MatchString(name)
}

// isMachinery reports whether the path of an executed file says that it checks the code.
func isMachinery(file string) bool {
	if testfile.IsData(file) {
		return false
	}
	return testfile.Is(file) || ciFolder().MatchString(file) ||
		testWord().MatchString(path.Base(file)) || checkScript().MatchString(stem(file))
}

// isProduct reports whether the path of an executed file says that it is the program, or builds it.
func isProduct(file string) bool {
	return productPath().MatchString(file) || (buildName().MatchString(stem(file)) && stem(file) != "all")
}

// isSample reports whether a file only looks like part of a runner, since it is a test's input or a product's template.
// Pytest loads a conftest.py wherever it is.
func isSample(file string) bool {
	return path.Base(file) != "conftest.py" && (testfile.IsData(file) || templateFolder().MatchString(file))
}

func isShellScript(file, text string) bool {
	if strings.HasPrefix(text, "#!") {
		return shellShebang().MatchString(text)
	}
	extension := path.Ext(file)
	return extension == ".sh" || extension == ".bash" || extension == ""
}
