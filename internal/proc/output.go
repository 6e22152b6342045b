package proc

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/openswarm/openswarm/internal/redact"
)

// output connects a process's two streams to the caller's writers.
type output struct {
	stdout, stderr io.Writer
	activity       chan struct{}
	redactors      []io.Closer
}

func newOutput(spec Spec, secrets *redact.Secrets) *output {
	o := &output{activity: make(chan struct{}, 1)}
	connect := func(to io.Writer, raw bool) io.Writer {
		if to == nil {
			to = io.Discard
		} else if !raw {
			redactor := secrets.Stream(to)
			o.redactors = append(o.redactors, redactor)
			to = redactor
		}
		return &activityWriter{to: to, activity: o.activity}
	}
	o.stdout = connect(spec.Stdout, spec.RawStdout)
	o.stderr = o.stdout
	if spec.Stderr != spec.Stdout {
		o.stderr = connect(spec.Stderr, false)
	}
	return o
}

func (o *output) flush() error {
	var err error
	for _, redactor := range o.redactors {
		err = errors.Join(err, redactor.Close())
	}
	return err
}

type activityWriter struct {
	to       io.Writer
	activity chan<- struct{}
}

func (w *activityWriter) Write(p []byte) (int, error) {
	select {
	case w.activity <- struct{}{}:
	default:
	}
	return w.to.Write(p)
}

// Capture is a writer that keeps the start and the end of any amount of output
// in bounded memory. It is safe for concurrent use.
type Capture struct {
	mu         sync.Mutex
	half       int
	head, tail []byte
	written    int64
}

// NewCapture returns a Capture that keeps limit bytes.
func NewCapture(limit int) *Capture { return &Capture{half: limit / 2} }

func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.written += int64(len(p))
	toHead := min(len(p), c.half-len(c.head))
	c.head = append(c.head, p[:toHead]...)
	c.tail = append(c.tail, p[toHead:]...)
	if len(c.tail) > 2*c.half { // trimming only now and then keeps writes linear
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-c.half:])]
	}
	return len(p), nil
}

// Truncated reports whether the middle of the output was dropped.
func (c *Capture) Truncated() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.written > 2*int64(c.half)
}

// String returns the output, with a line in place of a dropped middle.
func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	dropped := c.written - 2*int64(c.half)
	if dropped <= 0 {
		return string(c.head) + string(c.tail)
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", c.head, dropped,
		c.tail[len(c.tail)-c.half:]), "")
}
