package integration

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/config"
)

// ErrTokenRefused is what a [Setup] should make of a service's refusal of a token.
var ErrTokenRefused = errors.New("the token was refused; see that it is whole, and has not expired")

// Setup is a service's part of `init`. The service needs at least one of [Spec.TokenVariables].
type Setup struct {
	// Pitch says what the service is for, and where its token comes from.
	Pitch string
	// TokenPrefix, if set, is often pasted along with the token, and is removed.
	TokenPrefix string
	// ChoiceFlag, if set, answers [Interview.Pick], and URLFlag gives [Interview.URL].
	ChoiceFlag, URLFlag Flag
	// Ask holds the interview. A service whose Ask sets no key is left out of the config.
	Ask func(ctx context.Context, iv Interview)
}

// Flag is a flag of `init` that takes text.
type Flag struct {
	// Name has no dashes in front. In Usage, a word in backquotes names the value.
	Name, Usage string
}

// Option is something that a person can pick.
type Option struct {
	Value, Label string
}

// Interview is the conversation about one service. It keeps its first error, after which it asks nothing.
type Interview interface {
	// Interactive reports whether a person can still be asked.
	Interactive() bool
	// Env returns the process's environment together with any .env file.
	Env() config.Env
	// URL returns the value of [Setup.URLFlag], which secrets may be sent to. It may be empty.
	URL() string

	// Tell says something, with all known secrets hidden.
	Tell(format string, args ...any)
	// Ask returns the suggestion unless the person types something else, and "" if they type "none".
	Ask(question, suggestion string) string
	// ObtainToken returns the first token that try accepts, or "" if the service is left out.
	ObtainToken(try func(token string) error) string
	// Pick returns the value of the option that is wanted, or "" if the service is left out.
	Pick(what string, options []Option) string
	// LeaveOut says why the service is left out. That is an error if the command line has asked for it.
	LeaveOut(why string)

	// SetToken keeps a token in the .env file, and has a key of the service's block refer to it.
	SetToken(key, token string)
	// Set writes a key of the service's block, unless value is empty. SetList writes one in any case.
	Set(key, value string)
	SetList(key string, values []string)
}
