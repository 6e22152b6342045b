package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/userfile"
)

// hiddenDollar stands for a dollar sign before the parser, which would drop the rest of pa$SWORD.
const hiddenDollar = "\ue000"

var (
	// The parser would take the comment in `NAME= # optional` for the value.
	trailingComment = lazyregexp.New(`^([^='"]+=[^'"]*?)\s+#.*`)
	// openswarm-cli allows quotes around a whole line.
	quotedLine   = lazyregexp.New(`^\s*(?:"(\w+=.*)"|'(\w+=.*)')\s*$`)
	assignedName = lazyregexp.New(`^\s*(?:export\s+)?(\w*)`)
	shellsSyntax = lazyregexp.New(`\$\{?(\w+)`)
)

// ReadEnv returns the variables of a .env file, which need not exist. A value is taken as it is written.
// If only has names, it takes just those variables, and the other lines may be anything. Its error quotes no line.
func ReadEnv(path string, only ...string) (Env, error) {
	// A Python environment is often a folder with that name.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || (err == nil && info.IsDir()) {
		return Env{}, nil
	}
	text, err := userfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "$", hiddenDollar).Replace(string(text)), "\n")
	for i, line := range lines {
		lines[i] = trailingComment().ReplaceAllString(quotedLine().ReplaceAllString(line, "$1$2"), "$1")
		if len(only) > 0 && !slices.Contains(only, assignedName().FindStringSubmatch(lines[i])[1]) {
			lines[i] = ""
		}
	}
	env, err := godotenv.Unmarshal(strings.Join(lines, "\n") + "\n")
	if err != nil {
		bad := slices.IndexFunc(lines, func(line string) bool {
			_, err := godotenv.Unmarshal(line + "\n")
			return err != nil
		})
		return nil, fmt.Errorf("line %d cannot be read; write it as NAME=value, and close every quote", bad+1)
	}
	for name, value := range env {
		env[name] = strings.ReplaceAll(value, hiddenDollar, "$")
	}
	return env, nil
}

// warnOfReferences warns of each value in a .env that names another variable, which a shell would have expanded.
func (r *reader) warnOfReferences(inFile Env) {
	for _, name := range slices.Sorted(maps.Keys(inFile)) {
		if found := shellsSyntax().FindStringSubmatch(inFile[name]); found != nil && r.cfg.Env[found[1]] != "" {
			r.warn(name, "its value names another variable, which is not expanded in a .env; write the value out")
		}
	}
}
