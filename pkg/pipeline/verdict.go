package pipeline

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	approve = "APPROVE"
	revise  = "REVISE"
	reject  = "REJECT"

	verdictSchema = `{"type":"object","additionalProperties":false,"required":["verdict","feedback"],"properties":{` +
		`"verdict":{"type":"string","enum":["APPROVE","REVISE","REJECT"]},"feedback":{"type":"string"}}}`

	// maxObjectStarts bounds the search for where a reply's last object begins.
	maxObjectStarts = 200
)

var (
	objectStart = regexp.MustCompile(`\{\s*"`)
	// statedVerdict does not match inside a JSON string, where its quotes are escaped.
	statedVerdict = regexp.MustCompile(`(?i)"verdict"\s*:\s*"(APPROVE|REVISE|REJECT)"`)
)

type verdict struct {
	Verdict  string `json:"verdict"`
	Feedback string `json:"feedback"`
}

func (v *verdict) approves() bool { return v != nil && v.Verdict == approve }

// readVerdict returns the reply's verdict, or else what is wrong with the reply.
func readVerdict(reply agent.Result) (v verdict, flaw string) {
	object := finalObject(reply)
	switch {
	case object == nil:
		return v, "the reply did not end with a JSON object"
	case json.Unmarshal(object, &v) != nil || !slices.Contains([]string{approve, revise, reject}, v.Verdict):
		return v, `the object lacked a "verdict" of APPROVE, REVISE or REJECT with "feedback" as text`
	case v.Verdict == revise && strings.TrimSpace(v.Feedback) == "":
		return v, "the verdict was REVISE, but no feedback said what to change"
	}
	for _, stated := range statedVerdict.FindAllStringSubmatch(reply.Text+string(object), -1) {
		if !strings.EqualFold(stated[1], v.Verdict) {
			return v, "the reply held conflicting verdicts"
		}
	}
	return v, ""
}

// finalObject returns the structured reply, or else the JSON object, bare or
// fenced, with which the text ends. It returns nil if there is neither.
func finalObject(reply agent.Result) []byte {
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
