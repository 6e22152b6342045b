package harness

import "strings"

// Account is what would pay for a call, as far as files and variables show.
type Account struct {
	Program Program
	// Payer is empty if nothing would, and Remedy then says what to do.
	Payer, Remedy string
}

// Login is the [Account.Payer] of a subscription.
const Login = "your login"

// FirstSet returns the first of names that has a value in a process's environment, or "".
func FirstSet(environ []string, names ...string) string {
	for _, name := range names {
		for _, entry := range environ {
			if value, found := strings.CutPrefix(entry, name+"="); found && value != "" {
				return name
			}
		}
	}
	return ""
}
