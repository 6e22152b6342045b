package harness

import (
	"slices"
	"strings"
)

// Account is what would pay for a call, as far as files and variables show.
type Account struct {
	Program Program
	// Payer is empty if nothing would, and Remedy then says what to do.
	Payer, Remedy string
	// Doubt, if set, says why the provider may refuse Payer. Remedy then says what to do.
	Doubt string
}

// Login is the [Account.Payer] of a subscription.
const Login = "your login"

// FirstSet returns the first of names that has a value in a process's environment, or "".
func FirstSet(environ []string, names ...string) string {
	for _, name := range names {
		if ValueIn(environ, name) != "" {
			return name
		}
	}
	return ""
}

// ValueIn returns a variable's value in a process's environment, where the last entry counts.
func ValueIn(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
