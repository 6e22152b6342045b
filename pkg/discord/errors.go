package discord

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

// ErrorKind says what to do about an [Error].
type ErrorKind string

// The kinds of error.
const (
	Outage        ErrorKind = "outage"        // try again
	RateLimited   ErrorKind = "rate_limited"  // try again at RetryAt
	Misconfigured ErrorKind = "misconfigured" // a person must mend the token, intent, channel or permissions
	Refused       ErrorKind = "refused"       // Discord will never take this message
	// A thread or message is gone, or closed to the bot; the channel may still work.
	Unavailable ErrorKind = "unavailable"
)

// Error is a failure to reach Discord, or a refusal by it.
type Error struct {
	Kind ErrorKind
	// Message tells a person what happened and, if they can mend it, how.
	Message string
	// RetryAt is set for [RateLimited].
	RetryAt time.Time

	// code is Discord's own, where it gave one.
	code int
}

func (e *Error) Error() string { return e.Message }

// The gateway's close codes that need more than a reconnection.
const (
	closeBadToken         = 4004
	closeBadSequence      = 4007
	closeSessionTimedOut  = 4009
	closeBadShard         = 4010
	closeDisallowedIntent = 4014
)

func misconfigured(format string, args ...any) *Error {
	return &Error{Kind: Misconfigured, Message: fmt.Sprintf(format, args...)}
}

func badToken() *Error {
	return misconfigured("Discord refused the bot's token. Reset it under Bot at %s, "+
		"put the new one in discord.token, and restart OpenSwarm.", Portal)
}

func rateLimited(wait time.Duration) *Error {
	return &Error{Kind: RateLimited, Message: "Discord is limiting the bot's requests.", RetryAt: time.Now().Add(wait)}
}

// classify sorts any failure of a request or of the gateway. It returns nil for none.
func (c *Client) classify(err error) *Error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if limit, ok := errors.AsType[*discordgo.RateLimitError](err); ok {
		return rateLimited(limit.RetryAfter)
	}
	if response, ok := errors.AsType[*discordgo.RESTError](err); ok {
		return c.classifyResponse(response)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the address may hold an interaction's token
	}
	switch code := closeCode(err); {
	case code == closeBadToken:
		return badToken()
	case code == closeDisallowedIntent:
		return misconfigured("The bot cannot read commands. Turn on Message Content Intent under Bot at %s, "+
			"and restart OpenSwarm.", Portal)
	case code >= closeBadShard && code < closeDisallowedIntent:
		return misconfigured("Discord's gateway does not accept this client (%v). Update OpenSwarm, "+
			"or use a bot that is in fewer than 2,500 servers.", err)
	}
	return &Error{Kind: Outage, Message: fmt.Sprintf("Discord cannot be reached: %v.", err)}
}

// classifyExtra is classify for a request without which the channel still works.
func (c *Client) classifyExtra(err error) *Error {
	if failure, ok := errors.AsType[*discordgo.RESTError](err); ok {
		said := explanation(failure)
		closed := []int{http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed}
		if slices.Contains(closed, failure.Response.StatusCode) ||
			said.Code == discordgo.ErrCodePerformedOperationOnArchivedThread {
			return &Error{
				Kind:    Unavailable,
				Message: fmt.Sprintf("Discord does not allow that: %s (code %d).", said.Message, said.Code),
				code:    said.Code,
			}
		}
	}
	return c.classify(err)
}

func explanation(failure *discordgo.RESTError) discordgo.APIErrorMessage {
	if failure.Message != nil && failure.Message.Message != "" {
		return *failure.Message
	}
	// A proxy's error page has no message of Discord's.
	return discordgo.APIErrorMessage{Message: failure.Response.Status}
}

func (c *Client) classifyResponse(failure *discordgo.RESTError) *Error {
	said := explanation(failure)
	switch said.Code {
	case discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeCannotSendMessagesInVoiceChannel:
		return misconfigured("Discord has no text channel %s. Copy the channel's id from its menu in developer mode, "+
			"put it in discord.channelId, and restart OpenSwarm.", c.channelID)
	case discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions:
		return misconfigured("The bot may not use channel %s (%s). Invite it to that server, "+
			"and allow it View Channel, Send Messages, Attach Files and Read Message History there.", c.channelID,
			said.Message)
	}
	switch failure.Response.StatusCode {
	case http.StatusUnauthorized:
		return badToken()
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return &Error{
			Kind: Refused, Message: fmt.Sprintf("Discord refused the request: %s (code %d).", said.Message, said.Code),
			code: said.Code,
		}
	}
	return &Error{Kind: Outage, Message: fmt.Sprintf("Discord answered with an error: %s.", said.Message)}
}

// closeCode returns the code with which the gateway closed the connection, or 0.
func closeCode(err error) int {
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		return closed.Code
	}
	return 0
}
