// Package inbound receives the webhooks of GitHub and Linear. A delivery only
// prompts a fresh read, so a lost one costs time and a forged one nothing else.
package inbound

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/prprocessor"
	"github.com/openswarm/openswarm/internal/store"
)

const (
	maxBodyBytes = 5_000_000
	// maxReading bounds the memory of deliveries whose signature is not yet known.
	maxReading  = 4
	readTimeout = 10 * time.Second
	// maxAge is what Linear allows for its timestamps. GitHub sends none.
	maxAge = time.Minute
	// remembered outlasts the three days in which GitHub can deliver again.
	remembered = 7 * 24 * time.Hour
)

// Options are what the endpoints work with.
type Options struct {
	Config config.Webhooks
	Store  *store.Store
	Logger *zap.Logger
	// OnGitHub and OnLinear must not block.
	OnGitHub func(prprocessor.Hint)
	OnLinear func()
}

// Serve answers on listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, opts Options) {
	server := &http.Server{Handler: handler(opts), ReadTimeout: readTimeout, WriteTimeout: 2 * readTimeout, MaxHeaderBytes: 16 << 10, ErrorLog: zap.NewStdLog(opts.Logger)}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		opts.Logger.Error("webhooks are no longer received", zap.Error(err))
	}
}

// handler has an endpoint for each service that has a secret.
func handler(opts Options) http.Handler {
	mux, reading := http.NewServeMux(), make(chan struct{}, maxReading)
	for path, e := range map[string]endpoint{
		"/github": {secret: opts.Config.GitHubSecret, header: "X-Hub-Signature-256", prefix: "sha256=", read: opts.readGitHub},
		"/linear": {secret: opts.Config.LinearSecret, header: "Linear-Signature", read: opts.readLinear},
	} {
		if e.Options, e.reading = opts, reading; e.secret != "" {
			mux.Handle("POST "+path, e)
		}
	}
	return mux
}

type endpoint struct {
	Options
	// header has prefix, and then the body's HMAC under secret.
	secret, header, prefix string
	// read returns what a signed body prompts.
	read    func(body []byte) (prompt func(), err error)
	reading chan struct{}
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case e.reading <- struct{}{}:
		defer func() { <-e.reading }()
	case <-r.Context().Done():
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "The body is over 5 MB.", http.StatusRequestEntityTooLarge)
		return
	}
	mac := hmac.New(sha256.New, []byte(e.secret))
	mac.Write(body)
	signature := hex.EncodeToString(mac.Sum(nil))
	if err != nil || !hmac.Equal([]byte(strings.ToLower(r.Header.Get(e.header))), []byte(e.prefix+signature)) {
		http.Error(w, "The signature does not match. Set the same secret on both sides.", http.StatusUnauthorized)
		return
	}
	prompt, err := e.read(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	// The header with a delivery's id is not signed, so a repeat is known by its body.
	now := time.Now()
	isNew, err := e.Store.NoteDelivery(r.Context(), fmt.Sprintf("%x", sha256.Sum256(body)), now, now.Add(-remembered))
	if err != nil {
		e.Logger.Error("cannot record a webhook delivery", zap.Error(err))
	}
	if isNew || err != nil {
		prompt()
	}
}

type numbered struct {
	Number int `json:"number"`
}

type onCommit struct {
	SHA string `json:"head_sha"`
}

func (o Options) readGitHub(body []byte) (func(), error) {
	var event struct {
		Repository struct {
			Name string `json:"full_name"`
		} `json:"repository"`
		Pull  numbered `json:"pull_request"`
		Issue numbered `json:"issue"`

		CheckRun    onCommit `json:"check_run"`
		CheckSuite  onCommit `json:"check_suite"`
		WorkflowRun onCommit `json:"workflow_run"`
		WorkflowJob onCommit `json:"workflow_job"`
		// These are of a status, and of a push.
		SHA   string `json:"sha"`
		After string `json:"after"`
	}
	if json.Unmarshal(body, &event) != nil {
		return nil, errors.New("the body is not JSON; set the webhook's content type to application/json")
	}
	return func() {
		o.OnGitHub(prprocessor.Hint{
			Repository: event.Repository.Name, Number: cmp.Or(event.Pull.Number, event.Issue.Number),
			Commit: cmp.Or(event.CheckRun.SHA, event.CheckSuite.SHA, event.WorkflowRun.SHA, event.WorkflowJob.SHA, event.SHA, event.After),
		})
	}, nil
}

func (o Options) readLinear(body []byte) (func(), error) {
	var event struct {
		SentAt int64 `json:"webhookTimestamp"`
	}
	if json.Unmarshal(body, &event) != nil || time.Since(time.UnixMilli(event.SentAt)).Abs() > maxAge {
		return nil, errors.New("webhookTimestamp is missing or more than a minute off; check this machine's clock")
	}
	return o.OnLinear, nil
}
