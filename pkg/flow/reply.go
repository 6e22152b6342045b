package flow

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/openswarm/openswarm/pkg/agent"
)

// maxObjectStarts bounds the search for where a reply's last object begins.
const maxObjectStarts = 200

var objectStart = regexp.MustCompile(`\{\s*"`)

// FinalObject returns the structured reply, or else the JSON object, bare or
// fenced, with which the text ends. It returns nil if there is neither.
func FinalObject(reply agent.Result) []byte {
	if len(reply.Structured) > 0 {
		return reply.Structured
	}
	text := []byte(strings.TrimRight(reply.Text, "` \t\r\n"))
	starts := objectStart.FindAllIndex(text, -1)
	for _, start := range starts[max(len(starts)-maxObjectStarts, 0):] {
		if object := text[start[0]:]; json.Valid(object) {
			return object
		}
	}
	return nil
}

// FailedAs reports whether an agent's call has failed in that way, and with what message.
func FailedAs(err error, kind agent.FailureKind) (message string, failed bool) {
	if failure, ok := errors.AsType[*agent.Failure](err); ok && failure.Kind == kind {
		return failure.Message, true
	}
	return "", false
}
