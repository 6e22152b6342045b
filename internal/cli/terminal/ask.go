package terminal

import (
	"bufio"
	"errors"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"
)

var errNoAnswer = errors.New("the input ended before an answer, so nothing was done")

// InputIsTyped reports whether standard input is a terminal.
func InputIsTyped() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// Ask puts a question to the person at the terminal. That hands over one line at
// a time, so nothing that is typed ahead is lost.
func (s *Session) Ask(question string) (string, error) {
	s.Err.Printf("%s", question)
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil {
		s.Err.Printf("\n")
		return "", errNoAnswer
	}
	return strings.TrimSpace(answer), nil
}

// AskSecret is [session.Ask], without showing what is typed.
func (s *Session) AskSecret(question string) (string, error) {
	terminal := int(os.Stdin.Fd())
	echoing, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	// To die of Ctrl+C would leave the user's shell without its echo.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	defer signal.Stop(interrupted)

	s.Err.Printf("%s", question)
	defer s.Err.Printf("\n")
	var answer []byte
	read := make(chan error, 1)
	go func() { // nothing can end its wait but the end of the process
		var err error
		answer, err = term.ReadPassword(terminal)
		read <- err
	}()
	select {
	case <-interrupted:
		return "", errors.Join(errNoAnswer, term.Restore(terminal, echoing))
	case err := <-read:
		if err != nil {
			return "", errNoAnswer
		}
		return strings.TrimSpace(string(answer)), nil
	}
}

// Tell says something to that person.
func (s *Session) Tell(text string) { s.Err.Printf("%s\n", text) }
