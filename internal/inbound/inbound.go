// Package inbound receives the webhooks of trackers and code hosts. A delivery only
// prompts a fresh read, so a lost one costs time and a forged one nothing else.
package inbound

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/store"
)

const (
	maxBodyBytes = 5_000_000
	// maxReading bounds the memory of deliveries whose signature is not yet known.
	maxReading  = 4
	readTimeout = 10 * time.Second
	// remembered outlasts the few days in which a service can deliver again.
	remembered = 7 * 24 * time.Hour
)

// Webhook says how a service signs and words its deliveries.
type Webhook struct {
	// SignatureHeader has SignaturePrefix, and then the body's HMAC-SHA256 under the secret, in hexadecimal.
	SignatureHeader, SignaturePrefix string
	// Read returns what a signed body prompts. Its error is the reply, and should say what to correct.
	Read func(body []byte) (Hint, error)
}

// Hint says what a delivery claims has changed.
type Hint struct {
	// Issues prompts a heartbeat.
	Issues bool `json:"issues,omitempty"`
	// Code, if set, prompts a read of a repository or a pull request.
	Code *codehost.Hint `json:"code,omitempty"`
}

// Endpoint receives the webhooks of the service Name, at /NAME.
type Endpoint struct {
	Name string
	// Secret is empty for an endpoint that is off.
	Secret string
	Webhook
}

// Options are what the endpoints work with.
type Options struct {
	Endpoints []Endpoint
	Store     *store.Store
	Logger    *zap.Logger
	// OnHint must not block.
	OnHint func(Hint)
}

// Serve answers on listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, opts Options) {
	server := &http.Server{
		Handler: newMux(opts), ReadTimeout: readTimeout, WriteTimeout: 2 * readTimeout, MaxHeaderBytes: 16 << 10,
		ErrorLog: zap.NewStdLog(opts.Logger),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		opts.Logger.Error("webhooks are no longer received", zap.Error(err))
	}
}

func newMux(opts Options) *http.ServeMux {
	mux, reading := http.NewServeMux(), make(chan struct{}, maxReading)
	for _, endpoint := range opts.Endpoints {
		if endpoint.Secret != "" {
			mux.Handle("POST /"+endpoint.Name, handler{Options: opts, Endpoint: endpoint, reading: reading})
		}
	}
	return mux
}

type handler struct {
	Options
	Endpoint
	// reading holds a token for each delivery that is being read, at any endpoint.
	reading chan struct{}
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case h.reading <- struct{}{}:
		defer func() { <-h.reading }()
	case <-r.Context().Done():
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "The body is over 5 MB.", http.StatusRequestEntityTooLarge)
		return
	}
	mac := hmac.New(sha256.New, []byte(h.Secret))
	mac.Write(body)
	want, got := h.SignaturePrefix+hex.EncodeToString(mac.Sum(nil)), strings.ToLower(r.Header.Get(h.SignatureHeader))
	if err != nil || !hmac.Equal([]byte(got), []byte(want)) {
		http.Error(w, "The signature does not match. Set the same secret on both sides.", http.StatusUnauthorized)
		return
	}
	hint, err := h.Read(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	// The header with a delivery's id is not signed, so a repeat is known by its body.
	now := time.Now()
	isNew, err := h.Store.NoteDelivery(r.Context(), fmt.Sprintf("%x", sha256.Sum256(body)), now, now.Add(-remembered))
	if err != nil {
		h.Logger.Error("cannot record a webhook delivery", zap.Error(err))
	}
	if isNew || err != nil {
		h.OnHint(hint)
	}
}
