package bot

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table of commands in the manual")

func TestTheManualIsCurrent(t *testing.T) {
	t.Parallel()
	const path, header = "../../../docs/discord.md", "| Command | Slash form | Effect |\n|---|---|---|\n"
	want := header + listOf(commands(), func(c command) string {
		return fmt.Sprintf("| %s | `/%s` | %s |", c.usage(), c.slash().Name, c.help)
	}) + "\n"
	manual, err := os.ReadFile(path)
	table := regexp.MustCompile(regexp.QuoteMeta(header) + `(\|.*\n)*`)
	if err == nil && *update {
		manual = table.ReplaceAllLiteral(manual, []byte(want))
		err = os.WriteFile(path, manual, 0o600)
	}
	if err != nil || string(table.Find(manual)) != want {
		t.Errorf("the manual's table is not current (%v); run `go test ./internal/chatops/bot -run Manual -update`",
			err)
	}
}

func TestArgumentsAsTypedOnAPhone(t *testing.T) {
	t.Parallel()
	nightly := []string{"nightly", "0 3 * * *", "Tidy up", "", "", "", ""}
	for _, test := range []struct {
		words, typed string
		// want is nil for bad usage.
		want []string
	}{
		{"schedule add", `nightly "0 3 * * *" "Tidy up"`, nightly},
		{"schedule add", "nightly  `0 3 * * *`\u00a0 “Tidy up”", nightly},
		{"schedule add", "nightly ```0 3 * * *``` „Tidy up“", nightly},
		{"schedule add", "nightly 0 3 * * * Tidy up", nightly},
		{"schedule add", "nightly ‘0 3 * * *’ ”Tidy up”", nightly},
		{
			"schedule add",
			"n @Every 2h “Drop --force — it’s bad” —Now –project “my app” --timezone=Asia/Seoul --workflow w",
			[]string{"n", "@Every 2h", "Drop --force — it’s bad", "my app", "Asia/Seoul", "true", "w"},
		},
		{
			"schedule add", "—now n TZ=UTC @daily One — two",
			[]string{"n", "TZ=UTC @daily", "One — two", "", "", "true", ""},
		},
		{"schedule add", "n @daily Drop --force", nil},
		{"auto start", "—pair */15 * * * *", []string{"*/15 * * * *", "true"}},
		{"auto start", "--pair=false", nil},
		{"cost", "—By model", []string{"", "model"}},
		{"cost", "--since", nil},
		{"dev", "“my app” Add --force to\n  `make`", []string{"my app", "Add --force to\n  `make`"}},
		{"steer", `T1 "this" and not "that"`, []string{"T1", `"this" and not "that"`}},
		{"steer", "`T1` ‘it’s fine’", []string{"T1", "it’s fine"}},
		{"steer", "T1 `make test`", []string{"T1", "`make test`"}},
		{"steer", `T1 "never closed`, []string{"T1", `"never closed`}},
		{"cancel", "T1 T2", nil},
	} {
		cmd := commands()[slices.IndexFunc(commands(), func(c command) bool { return c.words == test.words })]
		got, err := parse(cmd.params, test.typed)
		if !slices.Equal(got, test.want) || errors.Is(err, errUsage) != (test.want == nil) {
			t.Errorf("!%s %s: got %q, %v; want %q", test.words, test.typed, got, err, test.want)
		}
	}
}
