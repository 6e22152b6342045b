package cli

import (
	"bufio"
	"errors"
	"os"
	"strings"

	"golang.org/x/term"
)

func inputIsTyped() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// Ask puts a question to the person at the terminal. That hands over one line at
// a time, so nothing that is typed ahead is lost.
func (s *session) Ask(question string) (string, error) {
	s.err.printf("%s", question)
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil {
		s.err.printf("\n")
		return "", errors.New("the input ended before an answer, so nothing was done")
	}
	return strings.TrimSpace(answer), nil
}

// Tell says something to that person.
func (s *session) Tell(text string) { s.err.printf("%s\n", text) }
