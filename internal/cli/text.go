package cli

import (
	"io"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openswarm/openswarm/pkg/task"
)

// textMark cannot be in a real argument.
const textMark = "\x00"

var (
	// dashedText starts like a flag, but has a space where no flag's name can.
	dashedText     = regexp.MustCompile(`^-[^=]*\s`)
	flagsWithValue = []string{"--body", "--path", "--config", "--adapter", "--model", "--timezone", "--role", "--label", "--workflow", "--notify-url", "--details"}
)

// protectText keeps a title such as "-v is ignored" from being read as flags.
func protectText(args []string) []string {
	protected := slices.Clone(args)
	for i, arg := range args {
		if i > 0 && dashedText.MatchString(arg) && !slices.Contains(flagsWithValue, args[i-1]) {
			protected[i] = textMark + arg
		}
	}
	return protected
}

// readText returns an argument's text. "-" stands for standard input, since
// Linux caps an argument at 128 KB.
func readText(arg string) (string, error) {
	if arg != "-" {
		return strings.TrimPrefix(arg, textMark), nil
	}
	decoded := transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, task.MaxTextBytes+1))
	if len(text) > task.MaxTextBytes {
		return string(text), err // it will be refused, so it must not shrink
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// person names whoever is at the command line, for the record.
func person() string {
	if current, err := user.Current(); err == nil {
		return current.Username + " on the command line"
	}
	return "someone on the command line"
}
