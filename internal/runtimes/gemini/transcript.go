package gemini

import (
	"cmp"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

const maxReplyBytes = 1 << 20

// event is a line of Gemini CLI's stream-json output, with only the fields in use.
type event struct {
	Type    string `json:"type"`
	Session string `json:"session_id"`
	Model   string `json:"model"`

	Role    string `json:"role"`
	Content string `json:"content"`

	Tool       string `json:"tool_name"`
	Parameters struct {
		Command  string `json:"command"`
		FilePath string `json:"file_path"`
		DirPath  string `json:"dir_path"`
		Pattern  string `json:"pattern"`
	} `json:"parameters"`

	Message string `json:"message"`
	Status  string `json:"status"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Stats struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached"`
		Total  int64 `json:"total_tokens"`
	} `json:"stats"`
}

// transcript gathers what one call's output says, and logs its progress. read and
// readComplaint may be called concurrently with each other.
type transcript struct {
	harness.Progress
	hide func(string) string
	// finished is closed when the result arrives, or the retries have gone on too long.
	finished chan struct{}
	finish   func()

	// These are from the events.
	session, model string
	// pieces are what the model has said since it last used a tool.
	pieces           *proc.Capture
	ended, succeeded bool
	usage            agent.Usage
	// trouble is the error that no reply has followed, if any.
	trouble string

	// These are from standard error.
	abandonedRetry string
	retryDelay     time.Duration
	// ineligible says that Google has taken the login, and refused its tier.
	ineligible bool
}

func newTranscript(log io.Writer, hide func(string) string) *transcript {
	t := &transcript{
		Progress: harness.Progress{Log: log}, hide: hide, finished: make(chan struct{}),
		pieces: proc.NewCapture(maxReplyBytes),
	}
	t.finish = sync.OnceFunc(func() { close(t.finished) })
	return t
}

func (t *transcript) read(line []byte) {
	switch e := harness.Decode[event](line); e.Type {
	case "init":
		t.session, t.model = e.Session, e.Model
		t.Sayf("Gemini CLI started with %s.", e.Model)
	case "message":
		if e.Role == "assistant" {
			t.trouble = ""
			_, _ = io.WriteString(t.pieces, e.Content) // it cannot fail
			t.Piece(e.Content)
		}
	case "tool_use":
		t.logReply()
		t.pieces, t.trouble = proc.NewCapture(maxReplyBytes), ""
		t.ToolUse(e.Tool, cmp.Or(e.Parameters.Command, e.Parameters.FilePath, e.Parameters.Pattern, e.Parameters.DirPath))
	case "error":
		t.trouble = e.Message
		t.Sayf("%s", e.Message)
	case "result":
		t.logReply()
		t.ended, t.succeeded, t.trouble = true, e.Status == "success", cmp.Or(e.Error.Message, t.trouble)
		t.usage = usageOf(e.Stats.Input, e.Stats.Cached, e.Stats.Total)
		t.finish()
	}
}

func (t *transcript) reply() string { return t.hide(t.pieces.String()) }

// logReply waits for the whole of a reply, since a secret may be split between its pieces.
func (t *transcript) logReply() {
	if text := strings.TrimSpace(t.reply()); text != "" {
		t.Sayf("%s", text)
	}
}

var (
	retryLine      = lazyregexp.New(`^Attempt (\d+) failed.*Retrying`)
	retryDelayLine = lazyregexp.New(`^\s+retryDelayMs: ([\d.]+)`)
	// ineligibleLine goes by Google's words too, since the error's name is not always printed.
	ineligibleLine = lazyregexp.New(`IneligibleTierError|` +
		`(no longer supported|not eligible) for Gemini Code Assist|requires setting the GOOGLE_CLOUD`)
	// notableLine leaves out stack traces, and the remarks with which every call starts.
	notableLine = lazyregexp.New(`^(Attempt \d|Error |\[(ERROR|WARNING)\])`)
)

// readComplaint takes a line of standard error, where alone retries and resets show.
func (t *transcript) readComplaint(line []byte) {
	if notableLine().Match(line) {
		t.Sayf("%.500s", line)
	}
	t.ineligible = t.ineligible || ineligibleLine().Match(line)
	if found := retryDelayLine().FindSubmatch(line); found != nil {
		t.retryDelay, _ = time.ParseDuration(string(found[1]) + "ms") // zero is no reset
	}
	// For the model of last resort, it tries ten times whatever its settings say.
	if found := retryLine().FindSubmatch(line); found != nil {
		if attempt, _ := strconv.Atoi(string(found[1])); attempt >= maxAttempts {
			t.abandonedRetry = string(line)
			t.finish()
		}
	}
}
