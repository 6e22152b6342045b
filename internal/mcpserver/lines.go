package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxLineBytes leaves room for a task's text, however it is escaped.
	maxLineBytes = 8 * task.MaxTextBytes
	// partingTime is how long calls are still answered after the input has ended.
	partingTime = 5 * time.Second
)

// lines is the transport of one message a line. The SDK's own ends the session at the
// first line that it cannot read, and drops the answers that are due when its input ends.
type lines struct {
	in       *bufio.Reader
	incoming chan jsonrpc.Message
	closed   chan struct{}
	closing  sync.Once

	mu  sync.Mutex
	out io.Writer
	// due has the calls that await an answer, and answered a token if that has changed.
	due      map[jsonrpc.ID]bool
	answered chan struct{}
}

func newLines(in io.Reader, out io.Writer) *lines {
	return &lines{
		in: bufio.NewReader(in), out: out, incoming: make(chan jsonrpc.Message), closed: make(chan struct{}),
		due: map[jsonrpc.ID]bool{}, answered: make(chan struct{}, 1),
	}
}

// Connect starts a reader that ends with the input, since nothing can interrupt a read of standard input.
func (l *lines) Connect(context.Context) (mcp.Connection, error) {
	go func() {
		defer l.Close()
		for more := true; more; {
			var line []byte
			line, more = l.readLine()
			l.take(line)
		}
		l.awaitAnswers()
	}()
	return l, nil
}

// readLine returns no more of a line than shows that it is too long.
func (l *lines) readLine() (line []byte, more bool) {
	for {
		piece, err := l.in.ReadSlice('\n')
		if len(line) <= maxLineBytes {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err == nil
		}
	}
}

func (l *lines) take(line []byte) {
	if len(line) > maxLineBytes {
		l.refuse(nil, jsonrpc.CodeInvalidRequest,
			fmt.Sprintf("the message is over the limit of %d MiB; shorten it", maxLineBytes>>20))
		return
	}
	line = bytes.Trim(line, "\ufeff \t\r\n")
	if len(line) == 0 {
		return
	}
	if !json.Valid(line) {
		l.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON; send one message a line")
		return
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		var call struct{ ID json.RawMessage }
		_ = json.Unmarshal(line, &call) // a list has no id
		l.refuse(call.ID, jsonrpc.CodeInvalidRequest, "the line is not a single message of JSON-RPC 2.0")
		return
	}
	// A subscription is answered only when it is cancelled.
	request, ok := message.(*jsonrpc.Request)
	if ok && request.IsCall() && !strings.HasPrefix(request.Method, "subscriptions/") {
		l.mu.Lock()
		l.due[request.ID] = true
		l.mu.Unlock()
	}
	select {
	case l.incoming <- message:
	case <-l.closed:
	}
}

// refusal is written here, since the SDK leaves out an id that is null.
type refusal struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Error   jsonrpc.Error   `json:"error"`
}

func (l *lines) refuse(id json.RawMessage, code int64, text string) {
	encoded, err := json.Marshal(refusal{Version: "2.0", ID: id, Error: jsonrpc.Error{Code: code, Message: text}})
	if err == nil {
		_ = l.writeLine(encoded, jsonrpc.ID{}) // if the client has gone, its input ends too
	}
}

func (l *lines) writeLine(line []byte, answers jsonrpc.ID) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.out.Write(append(line, '\n'))
	delete(l.due, answers)
	select {
	case l.answered <- struct{}{}:
	default:
	}
	return err
}

func (l *lines) awaitAnswers() {
	for deadline := time.After(partingTime); ; {
		l.mu.Lock()
		due := len(l.due)
		l.mu.Unlock()
		if due == 0 {
			return
		}
		select {
		case <-l.answered:
		case <-l.closed:
			return
		case <-deadline:
			return
		}
	}
}

func (l *lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-l.incoming:
		return message, nil
	case <-l.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (l *lines) Write(_ context.Context, message jsonrpc.Message) error {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	var answers jsonrpc.ID
	if response, ok := message.(*jsonrpc.Response); ok {
		answers = response.ID
	}
	return l.writeLine(encoded, answers)
}

func (l *lines) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (*lines) SessionID() string { return "" }
