package terminal

import (
	"io"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/pkg/task"
)

// TextMark cannot be in a real argument.
const TextMark = "\x00"

// dashedText starts like a flag, but has a space where no flag's name can.
var dashedText = lazyregexp.New(`^-[^=]*\s`)

// ProtectText keeps a title such as "-v is ignored" from being read as flags.
func ProtectText(root *cobra.Command, args []string) []string {
	command, _, _ := root.Find(args) // an unknown one is reported when it is run
	takesValue := func(arg string) bool {
		name, isFlag := strings.CutPrefix(arg, "--")
		flag := command.Flag(name)
		return isFlag && flag != nil && flag.NoOptDefVal == ""
	}
	protected := slices.Clone(args)
	for i, arg := range args {
		if i > 0 && dashedText().MatchString(arg) && !takesValue(args[i-1]) {
			protected[i] = TextMark + arg
		}
	}
	return protected
}

// ReadText returns an argument's text. "-" stands for standard input, since
// Linux caps an argument at 128 KB.
func ReadText(arg string) (string, error) {
	if arg != "-" {
		return strings.TrimPrefix(arg, TextMark), nil
	}
	decoded := transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, task.MaxTextBytes+1))
	if len(text) > task.MaxTextBytes {
		return string(text), err // it will be refused, so it must not shrink
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// CurrentUser names whoever is at the command line, for the record.
func CurrentUser() string {
	if current, err := user.Current(); err == nil {
		return current.Username + " on the command line"
	}
	return "someone on the command line"
}
