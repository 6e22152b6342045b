// Package agent defines what OpenSwarm asks of a coding agent, and the ways in
// which a call can fail.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"
)

// Runtime is something that can act as an agent, such as Claude Code.
type Runtime interface {
	// Run makes one call. When it returns, no process of the call is left.
	// The error is a [*Failure], or the cause of ctx if that ended
	// the call. The result carries the usage in either case.
	Run(ctx context.Context, req Request) (Result, error)
}

// Request is one call to an agent.
type Request struct {
	TaskID string
	// Role is the part that the agent plays: "draft", "worker", "reviewer", …
	Role string
	// Iteration counts from 1 over the whole task.
	Iteration int
	// Model is empty for the runtime's own default for Role.
	Model  string
	Prompt string
	// Dir is the worktree.
	Dir string
	// AttachmentDir, if set, is a folder outside Dir that the agent's own file tools must be able to read.
	AttachmentDir string
	// Images go to the model with the prompt, where the runtime can. Elsewhere the agent has to read their files.
	Images []Image
	// ReadOnly withholds the tools that change files, where the runtime can.
	ReadOnly bool
	// NoEdits is the same but leaves the shell, for an agent that builds and tests.
	NoEdits bool
	// Web adds the tools that search and fetch, where the runtime can meter them.
	Web bool
	// KeepSession asks for a Result.Session, where the runtime can continue one.
	KeepSession bool
	// Session, if set, is an earlier Result.Session, whose conversation the call
	// continues. Otherwise the call has a fresh context.
	Session string
	// Schema is a JSON Schema for the reply. A runtime that cannot enforce one
	// ignores it, so callers validate the reply themselves.
	Schema json.RawMessage
	// Timeout bounds the call, and Silence the time without output. Zero is no bound.
	Timeout, Silence time.Duration
	// MaxCostUSD and MaxTokens, if not zero, are passed to a runtime that can stop itself at them.
	MaxCostUSD float64
	MaxTokens  int64
	// OnUsage, if set, is told the model and the call's usage so far, one report at a time, whenever
	// the runtime learns of more. It must not block. A later report may correct an estimate downwards.
	OnUsage func(soFar Result)
	// Log receives readable progress as it happens. It must not be nil, and it
	// must be safe for concurrent use.
	Log io.Writer
}

// Image is a PNG or a JPEG that is within every provider's limits.
type Image struct {
	// Path is a file with Content, below Request.AttachmentDir.
	Path      string
	MediaType string
	Content   []byte
}

// Result is an agent's reply.
type Result struct {
	Text string
	// Structured is the reply to Request.Schema, if the runtime enforced it.
	Structured json.RawMessage
	// Model is the model that answered, as far as the runtime knows.
	Model string
	// Usage is this call's alone, also where it continues a session.
	Usage Usage
	// Metered says that the gateway has counted and priced Usage, and holds the call to the request's caps.
	Metered bool
	// Session means something only to the runtime that gave it.
	Session string
}

// Usage is what one or more calls consumed.
type Usage struct {
	// InputTokens includes CachedTokens, which were read from a cache.
	InputTokens  int64   `json:"inputTokens"`
	CachedTokens int64   `json:"cachedTokens"`
	OutputTokens int64   `json:"outputTokens"`
	CostUSD      float64 `json:"costUsd"`
	// CostKnown is false if CostUSD leaves out a call that reported no cost.
	CostKnown bool `json:"costKnown"`
	// CostEstimated says that some of CostUSD rests on an assumed price, or on an estimate of tokens.
	CostEstimated bool `json:"costEstimated"`
}

// Tokens returns the tokens in and out together.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

// Plus returns the sum of two usages. A sum starts from Usage{CostKnown: true}.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		InputTokens: u.InputTokens + other.InputTokens, CachedTokens: u.CachedTokens + other.CachedTokens,
		OutputTokens: u.OutputTokens + other.OutputTokens,
		CostUSD:      u.CostUSD + other.CostUSD, CostKnown: u.CostKnown && other.CostKnown,
		CostEstimated: u.CostEstimated || other.CostEstimated,
	}
}

// String words the cost, and the tokens if any were reported.
func (u Usage) String() string {
	if u.Tokens() == 0 {
		return u.Cost()
	}
	return fmt.Sprintf("%s (%d tokens in, %d out)", u.Cost(), u.InputTokens, u.OutputTokens)
}

// Cost words the cost. An unknown one never shows as zero.
func (u Usage) Cost() string {
	if !u.CostKnown && u.CostUSD == 0 {
		return "unknown (the agent did not report it)"
	}
	cost := fmt.Sprintf("$%.2f", u.CostUSD)
	if u.CostUSD > 0 && u.CostUSD < 0.01 {
		cost = fmt.Sprintf("$%.4f", u.CostUSD)
	}
	if u.CostEstimated {
		cost = "an estimated " + cost
	}
	if !u.CostKnown {
		cost = "at least " + cost
	}
	return cost
}

// FailureKind decides what a failed call costs and what happens next.
type FailureKind string

// The kinds of failure. Only FailedWork counts against the task.
const (
	FailedWork     FailureKind = "work"            // a bad exit, a timeout or a truncated turn
	RateLimited    FailureKind = "rate_limited"    // the provider's limit was reached
	Outage         FailureKind = "outage"          // the provider is down or out of reach
	BadCredentials FailureKind = "bad_credentials" // not logged in, a bad key or no credit
	MissingProgram FailureKind = "missing_program" // the agent cannot be started
	CapReached     FailureKind = "cap_reached"     // it stopped at Request.MaxCostUSD or MaxTokens
	UnknownModel   FailureKind = "unknown_model"
	LostSession    FailureKind = "lost_session" // Request.Session cannot be continued, and nothing was done
)

// Failure is a failed call, classified once by the runtime that saw it.
type Failure struct { //nolint:errname // "Failure" is the vocabulary's word for it.
	Kind FailureKind
	// Message says what happened and, where a person can fix it, how.
	Message string
	// ResetAt is when a rate limit lifts. It is zero if the provider did not say.
	ResetAt time.Time
}

func (f *Failure) Error() string { return f.Message }

// IsKind reports whether err is a [Failure] of a kind.
func IsKind(err error, kind FailureKind) bool {
	failure, failed := errors.AsType[*Failure](err)
	return failed && failure.Kind == kind
}

var noCreditWords = regexp.MustCompile(`(?i)credit balance|reached your specified .*usage limits`)

// LacksCredit reports whether words say that an account is empty or at its spending
// cap. Anthropic says so with the status of a bad request, to whichever program asks.
func LacksCredit(words string) bool { return noCreditWords.MatchString(words) }

var imageWords = regexp.MustCompile(`(?i)\b(input_)?image|\bvision\b|multi-?modal`)

// BlamesImages reports whether the words of a refusal are about a request's images, as from a model that takes none.
// No provider has a code for that.
func BlamesImages(words string) bool { return imageWords.MatchString(words) }

// KindOfStatus classifies the HTTP status with which a provider refused a request.
func KindOfStatus(status int) FailureKind {
	switch {
	case status == http.StatusTooManyRequests:
		return RateLimited
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusPaymentRequired:
		return BadCredentials
	case status == http.StatusNotFound:
		return UnknownModel
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return Outage
	}
	return FailedWork
}
