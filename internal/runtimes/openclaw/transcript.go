package openclaw

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	maxResultBytes = 4 << 20
	// maxRetryDelay is the longest that OpenClaw may wait for a provider. It would wait for days.
	maxRetryDelay = 30 * time.Second
)

// result is the one object that OpenClaw prints, with only the fields in use.
type result struct {
	// Status is empty until the result has arrived.
	Status string `json:"status"`
	Final  string `json:"final"`
	Model  string `json:"model"`
	Usage  struct {
		Input      int64 `json:"input"`
		CacheRead  int64 `json:"cacheRead"`
		CacheWrite int64 `json:"cacheWrite"`
		Output     int64 `json:"output"`
	} `json:"usage"`
	// CostUSD is zero for a model without a price.
	CostUSD float64 `json:"costUsd"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
}

func (r result) usage() agent.Usage {
	return agent.Usage{
		InputTokens: r.Usage.Input + r.Usage.CacheRead + r.Usage.CacheWrite, CachedTokens: r.Usage.CacheRead,
		OutputTokens: r.Usage.Output,
		CostUSD:      r.CostUSD, CostKnown: r.CostUSD > 0,
	}
}

// transcript gathers what one call's output says, and logs its progress. readOutput
// and readDiagnostic may be called concurrently with each other.
type transcript struct {
	harness.Progress
	// finished is closed when the result arrives, or there is no use in waiting for it.
	finished chan struct{}
	finish   func()

	// These are from standard output.
	object []byte
	result result

	// These are from standard error. complaints are the lines that are no routine diagnostics.
	complaints *proc.Capture
	// trouble is the provider's error that no progress has followed, if any.
	trouble    string
	gaveUp     bool
	retryDelay time.Duration
	cutOff     bool
}

func newTranscript(log io.Writer) *transcript {
	t := &transcript{
		Progress: harness.Progress{Log: log}, finished: make(chan struct{}),
		complaints: proc.NewCapture(harness.MaxComplaintBytes),
	}
	t.finish = sync.OnceFunc(func() { close(t.finished) })
	return t
}

// readOutput takes a line of an indented object.
func (t *transcript) readOutput(line []byte) {
	if line[0] == '{' {
		t.object = t.object[:0]
	}
	if len(t.object)+len(line) <= maxResultBytes {
		t.object = append(t.object, line...)
	}
	if line[0] == ' ' || !bytes.HasSuffix(line, []byte("}")) {
		return
	}
	if arrived := harness.Decode[result](t.object); arrived.Status != "" {
		t.result = arrived
		if arrived.Final != "" {
			t.Sayf("%s", strings.TrimSpace(arrived.Final))
		}
		t.finish()
	}
}

var (
	diagnosticLine = lazyregexp.New(`^\[[\w/-]+\] `)
	startLine      = lazyregexp.New(`^\S+ embedded run start: .* model=(\S+)`)
	toolLine       = lazyregexp.New(`^\S+ embedded run tool start: .* tool=(\S+)`)
	replyLine      = lazyregexp.New(`^\S+ \[model-fetch\] response .* status=200 `)
	errorLine      = lazyregexp.New(`^\S+ embedded run agent end: .* isError=true .*?error=(?:.* rawError=)?(.*)`)
	retryLine      = lazyregexp.New(`^\S+ transient same-model retry .* delayMs=(\d+)`)
	cutOffLine     = lazyregexp.New(`^\S+ \[agent\] run \S+ ended with stopReason=length`)
)

// readDiagnostic takes a line of standard error, where alone progress and the provider's own words show.
func (t *transcript) readDiagnostic(line []byte) {
	if !diagnosticLine().Match(line) || bytes.HasPrefix(line, []byte("[openclaw]")) {
		_, _ = fmt.Fprintf(t.complaints, "%s\n", line) // it cannot fail
	} else if found := startLine().FindSubmatch(line); found != nil {
		t.Sayf("OpenClaw started with %s.", found[1])
	} else if found := toolLine().FindSubmatch(line); found != nil {
		t.ToolUse(string(found[1]), "")
	} else if replyLine().Match(line) {
		t.trouble, t.retryDelay = "", 0
	} else if found := errorLine().FindSubmatch(line); found != nil {
		t.trouble = string(found[1])
		t.Sayf("A request failed (%.200s).", t.trouble)
	} else if found := retryLine().FindSubmatch(line); found != nil {
		if delay, _ := time.ParseDuration(string(found[1]) + "ms"); delay > maxRetryDelay {
			t.gaveUp, t.retryDelay = true, delay
			t.finish()
		}
	} else if cutOffLine().Match(line) {
		t.cutOff = true
	} else if bytes.HasPrefix(line, []byte("[bundle-mcp] failed")) {
		t.Sayf("%.500s", line)
	}
}
