package cli

import (
	"bufio"
	"errors"
	"os"
	"strings"

	"golang.org/x/term"
)

var errNoAnswer = errors.New("the input ended before an answer, so nothing was done")

func inputIsTyped() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// Ask puts a question to the person at the terminal. That hands over one line at
// a time, so nothing that is typed ahead is lost.
func (s *session) Ask(question string) (string, error) {
	s.err.printf("%s", question)
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil {
		s.err.printf("\n")
		return "", errNoAnswer
	}
	return strings.TrimSpace(answer), nil
}

// AskSecret is [session.Ask], without showing what is typed.
func (s *session) AskSecret(question string) (string, error) {
	s.err.printf("%s", question)
	answer, err := term.ReadPassword(int(os.Stdin.Fd()))
	if s.err.printf("\n"); err != nil {
		return "", errNoAnswer
	}
	return strings.TrimSpace(string(answer)), nil
}

// Tell says something to that person.
func (s *session) Tell(text string) { s.err.printf("%s\n", text) }
