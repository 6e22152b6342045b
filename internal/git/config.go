package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// configEnv passes settings through the environment, since they may hold
// credentials. Each is a name, a line break and a value, as `git config -z` prints it.
func configEnv(settings []string) []string {
	env := []string{fmt.Sprint("GIT_CONFIG_COUNT=", len(settings))}
	for i, setting := range settings {
		name, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return env
}

// LastValue returns the value that counts for name among settings, or "".
func LastValue(settings []string, name string) string {
	for _, setting := range slices.Backward(settings) {
		if value, ok := strings.CutPrefix(setting, name+"\n"); ok {
			return value
		}
	}
	return ""
}

// IsOff reports whether git reads a value that is set as false.
func IsOff(value string) bool {
	return slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
}

// ConfigEscaper escapes text that stands between double quotes in a config file.
var ConfigEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// PatternEscaper makes a path stand for itself in an exclude file.
var PatternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// ConfigValue quotes text for a config file of git's.
func ConfigValue(text string) string { return `"` + ConfigEscaper.Replace(text) + `"` }

// ReadConfig returns the settings in a file of a commit, as [configEnv] takes them. The file need not exist.
func (r *Runner) ReadConfig(ctx context.Context, gitDir, commit, file string) ([]string, error) {
	if listed, err := r.Run(ctx, OnObjects(gitDir, "ls-tree", commit, "--", file)); err != nil || listed == "" {
		return nil, err
	}
	settings, err := r.Run(ctx, OnObjects(gitDir, "config", "-z", "--no-includes", "--list", "--blob", commit+":"+file))
	if err != nil {
		return nil, Refusal(ctx, err, "cannot read %s; mend it, and commit that", file)
	}
	return slices.Clip(SplitNUL(settings)), nil
}
