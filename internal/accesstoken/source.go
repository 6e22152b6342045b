// Package accesstoken keeps a service's short-lived access token fresh. With a [Store], the
// token outlives restarts and is shared by all nodes, of which one at a time renews it.
package accesstoken

import (
	"context"
	"errors"
	"time"

	"github.com/openswarm/openswarm/internal/redact"
)

const (
	// mintTimeout is well within leaseDuration, so that a lease outlasts the renewal that it is for.
	mintTimeout   = 15 * time.Second
	leaseDuration = 30 * time.Second
	// leasePoll is how often a node looks whether another has finished its renewal.
	leasePoll = 100 * time.Millisecond
	// retryPause is how long a token that is due but still valid is used after its renewal has failed.
	retryPause = time.Minute
)

// ErrTimeout is the cause with which the context of a slow [Options.Mint] ends.
var ErrTimeout = errors.New("the request for an access token timed out")

// Options say where a [Source] gets and keeps its token.
type Options struct {
	// Name tells the token from others in the Store.
	Name string
	// Secret is what the token is minted with. The stored token is encrypted with a key
	// derived from it, so one that was minted with another secret counts as missing.
	Secret string
	// Mint asks the service for a new token. A zero expiry means that it is used until it is refused.
	Mint func(ctx context.Context) (token string, expiry time.Time, err error)
	// Store may be nil. The token then lives as long as the Source.
	Store Store
	// Secrets, if set, is told of each token before it is used.
	Secrets *redact.Secrets
	// Now is [time.Now] if nil.
	Now func() time.Time
}

// Source gives out one token until four fifths of its life are over or it is refused. It is safe for concurrent use.
type Source struct {
	opts Options
	// lock guards current. It is a channel so that a wait for it can be cancelled.
	lock    chan struct{}
	current token
}

type token struct {
	Value     string    `json:"value"`
	RenewAt   time.Time `json:"renewAt"`
	ExpiresAt time.Time `json:"expiresAt"`
}

func (t token) isValid(now time.Time, refused string) bool {
	return t.Value != "" && t.Value != refused && (t.ExpiresAt.IsZero() || now.Before(t.ExpiresAt))
}

func (t token) isFresh(now time.Time, refused string) bool {
	return t.isValid(now, refused) && (t.RenewAt.IsZero() || now.Before(t.RenewAt))
}

// New returns a source. It neither reads the store nor mints.
func New(opts Options) *Source {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Source{opts: opts, lock: make(chan struct{}, 1)}
}

// Token returns a token to use. If refused is set, the service has just refused that token, and Token returns
// another. All who report the same refusal share one renewal. An error of [Options.Mint] is returned as it is.
func (s *Source) Token(ctx context.Context, refused string) (string, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if s.current.isFresh(s.opts.Now(), refused) {
		return s.current.Value, nil
	}
	renewed, err := s.renew(ctx, refused)
	switch {
	case err == nil:
		s.current = renewed
	case s.current.isValid(s.opts.Now(), refused):
		s.current.RenewAt = s.opts.Now().Add(retryPause)
	default:
		return "", err
	}
	if s.opts.Secrets != nil {
		s.opts.Secrets.Add(s.current.Value)
	}
	return s.current.Value, nil
}

// renew returns the stored token if that is fresh, and otherwise mints one as soon as it has the lease.
func (s *Source) renew(ctx context.Context, refused string) (token, error) {
	if s.opts.Store == nil {
		return s.mint(ctx)
	}
	for {
		stored, err := s.load(ctx)
		if err != nil {
			return token{}, err
		}
		shared := s.unseal(stored.Sealed)
		if shared.isFresh(s.opts.Now(), refused) {
			return shared, nil
		}
		if shared.isValid(s.opts.Now(), refused) {
			s.current = shared // to fall back on
		}
		lease, held, err := s.takeLease(ctx, stored)
		if err != nil {
			return token{}, err
		}
		if held {
			return s.mintUnder(ctx, lease)
		}
		select {
		case <-time.After(leasePoll):
		case <-ctx.Done():
			return token{}, context.Cause(ctx)
		}
	}
}

// takeLease reports false if another node has the lease, or has written since stored was read.
func (s *Source) takeLease(ctx context.Context, stored record) (lease record, held bool, err error) {
	now := s.opts.Now()
	if now.Before(stored.LeasedUntil) {
		return record{}, false, nil
	}
	return s.swap(ctx, stored, record{Sealed: stored.Sealed, LeasedUntil: now.Add(leaseDuration)})
}

// mintUnder mints and stores a token, and gives the lease up whether or not that works.
func (s *Source) mintUnder(ctx context.Context, lease record) (token, error) {
	minted, mintErr := s.mint(ctx)
	released := record{Sealed: lease.Sealed}
	if mintErr == nil {
		released.Sealed, mintErr = s.seal(minted)
	}
	// A node that shuts down must neither lose the token nor make the others wait for its lease to end.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseDuration-mintTimeout)
	defer cancel()
	_, _, err := s.swap(ctx, lease, released)
	if mintErr != nil {
		return token{}, mintErr
	}
	return minted, err
}

func (s *Source) mint(ctx context.Context) (token, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, mintTimeout, ErrTimeout)
	defer cancel()
	value, expiry, err := s.opts.Mint(ctx)
	if err != nil {
		return token{}, err
	}
	// Without their monotonic readings, the times also pass while a laptop sleeps.
	minted := token{Value: value, ExpiresAt: expiry.Round(0)}
	if !expiry.IsZero() {
		minted.RenewAt = minted.ExpiresAt.Add(-expiry.Sub(s.opts.Now()) / 5)
	}
	return minted, nil
}
