package testreport

import (
	"regexp"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// The exit statuses by which a shell says that it cannot run a program.
const (
	notExecutable = 126
	notFound      = 127
)

func anyLine(patterns ...string) func() *regexp.Regexp {
	return lazyregexp.New("(?m)" + strings.Join(patterns, "|"))
}

var (
	colourCode = lazyregexp.New(`\x1b\[[0-9;?]*[A-Za-z]`)
	// packagePrefix is what `pnpm -r` and Turborepo put before each line.
	packagePrefix = lazyregexp.New(`(?m)^[\w@./-]+[ :]test[\w:-]*: `)
	// cutShort is the mark of an output whose middle was dropped.
	cutShort = lazyregexp.New(`\[… \d+ bytes left out …\]`)

	noTests = anyLine(`^=* ?no tests ran`, `^No tests found`, `^No test files found`, `^no packages to test`,
		`^NO TESTS RAN`)

	// missing matches the want of a program, or of a package that is not the project's own file.
	missing = anyLine(
		`^\S+: (?:line )?\d+: \S+: (?:command )?not found`, `^\S+: (?:\S+: )?command not found`,
		`^\S*env: .*No such file`,
		`^make.*: \S+: No such file or directory`, `^make.*\] Error 127`, `executable file not found in`,
		`No module named `, `pytest: error: unrecognized arguments`, `Missing required plugins`, `PackageNotFoundError`,
		`Cannot find (?:module|package) '[^./]`, `Command "\S+" not found`, `Couldn't find the node_modules state file`,
		`no required module provides package`, `missing go\.sum entry`, `requires go >= `, `updates to go\.mod needed`,
		`module lookup disabled`, `no such command: `, `JAVA_HOME is not`, `Executable doesn't exist at`,
	)
	somethingPassed = anyLine(`\b[1-9]\d* pass(?:ed|ing)\b`, `^ok \s*\S`, `^# pass [1-9]`,
		`^[EFsx]*\.[.EFsx]*\n={20}`, `\) \.\.\. ok$`) // Python's unittest

	// stopsAtFailure matches a command that a failed test ends before it has run all that it has: by a flag, or
	// by a further command after one that tests.
	stopsAtFailure = lazyregexp.New(`-failfast\b|--bail\b|(?:test|jest)\b[^&;\n]*(?:&&|;|\n)\s*[^\s#]`)
	// echoedScript is how a package manager shows the script that it runs.
	echoedScript = lazyregexp.New(`(?m)^[>$] .*$`)
	// makeStopped says nothing of whether the rule had more to run.
	makeStopped = anyLine(`^g?make(?:\[\d+\])?: \*\*\* `, "^error: Recipe `\\S+` failed")

	// unreachable goes by the words of package managers, so that a test which cannot reach its own server is no outage.
	unreachable = anyLine(
		`Temporary failure in name resolution`, `Name or service not known`, `(?:Could not|Couldn't) resolve host`,
		`getaddrinfo (?:ENOTFOUND|EAI_AGAIN)`, `failed to lookup address`,
		`^npm (?:error|ERR!) (?:network |code (?:ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONN\w+|E5\d\d|E429))`,
		`ERR_PNPM_(?:META_FETCH_FAIL|FETCH_(?:5\d\d|429))`, `^\W*(?:ECONN\w+|ETIMEDOUT)\W+request to `,
		`There appears to be trouble with your network`, `YN00\d\d.*(?:RequestError|Response Code.*(?:5\d\d|429))`,
		`^error: (?:ConnectionRefused|FailedToOpenSocket|Timeout)`,
		`Get "https?://\S+/@(?:v/|latest)\S*: .*(?:dial tcp|timeout|EOF|connection reset)`,
		`reading https?://\S+: (?:5\d\d|429) `,
		`Retrying \(Retry\(.*(?:ConnectionError|Timeout|NameResolution)`, `too many 5\d\d error responses`,
		`error sending request for url`, `All attempts to connect to \S+ failed`,
		`spurious network error`, `Could not transfer artifact.*(?:Unknown host|[Cc]onnect|timed out|status code: 5)`,
		`Could not (?:GET|HEAD) '`, `UnknownHostException`, `^curl: \((?:6|7|28|56)\) `,
		`OpenSwarm's proxy cannot reach`,
	)
)
