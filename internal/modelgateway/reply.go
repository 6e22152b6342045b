package modelgateway

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/tidwall/gjson"
)

// countedBody is the body of a successful reply, which is counted before its reader sees it.
// Reading it to its end, or closing it, settles the request.
type countedBody struct {
	exchange *exchange
	source   io.ReadCloser
	lines    *bufio.Reader
	read     eventReader
	// hidesUsage drops the event with only the usage, which a program that has not asked for it may trip over.
	hidesUsage bool

	// unsent is what the reader is still to get of the last line, and err what ends the reply after that.
	unsent []byte
	err    error
	// document gathers the lines that are no events: a reply that is not streamed.
	document []byte
	tally    tally
}

// Read hands on each line as soon as it is whole. No client can use an event before that.
func (b *countedBody) Read(p []byte) (int, error) {
	var filled int
	for filled < len(p) {
		if len(b.unsent) == 0 {
			if b.err != nil || (filled > 0 && !b.hasLine()) {
				break
			}
			b.nextLine()
		}
		copied := copy(p[filled:], b.unsent)
		b.unsent, filled = b.unsent[copied:], filled+copied
	}
	if len(b.unsent) > 0 {
		return filled, nil
	}
	return filled, b.err
}

// hasLine reports whether another line can be read without waiting.
func (b *countedBody) hasLine() bool {
	buffered, _ := b.lines.Peek(b.lines.Buffered()) // that much is there
	return bytes.IndexByte(buffered, '\n') >= 0
}

func (b *countedBody) nextLine() {
	b.unsent, b.err = b.readLine()
	data, isEvent := bytes.CutPrefix(b.unsent, []byte("data:"))
	switch {
	case isEvent:
		event := gjson.ParseBytes(data)
		b.take(event)
		if b.hidesUsage && event.Get("usage").IsObject() && count(event, "choices.#") == 0 {
			b.unsent = nil
		}
	case len(b.document) > 0 || startsDocument(b.unsent):
		b.document = append(b.document, b.unsent...)
	}
	if len(b.document) > maxBodyBytes {
		b.err = errTooLong
	}
	if b.err != nil {
		b.settle()
	}
}

var errTooLong = errors.New("the reply is too long")

func (b *countedBody) readLine() (line []byte, err error) {
	for len(line) <= maxBodyBytes {
		var piece []byte
		piece, err = b.lines.ReadSlice('\n')
		line = append(line, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
	return nil, errTooLong
}

func startsDocument(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) > 0 && (line[0] == '{' || line[0] == '[')
}

func (b *countedBody) take(event gjson.Result) {
	b.tally.failed = b.tally.failed || event.Get("error").Type != gjson.Null || event.Get("type").Str == "error"
	b.read(&b.tally, event)
	b.exchange.update(b.tally)
}

func (b *countedBody) settle() {
	// A document is one object, Google's array of them, or Ollama's sequence.
	gjson.ForEachLine(string(b.document), func(value gjson.Result) bool {
		for _, event := range value.Array() {
			b.take(event)
		}
		return true
	})
	b.document = nil
	b.exchange.settle(b.tally, b.err)
}

func (b *countedBody) Close() error {
	if b.err == nil {
		b.err = io.EOF
		b.settle()
	}
	return b.source.Close()
}
