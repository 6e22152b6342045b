package pipeline

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	approve = "APPROVE"
	revise  = "REVISE"
	reject  = "REJECT"

	verdictSchema = `{"type":"object","additionalProperties":false,"required":["verdict","feedback"],"properties":{` +
		`"verdict":{"type":"string","enum":["APPROVE","REVISE","REJECT"]},"feedback":{"type":"string"}}}`
)

// statedVerdict does not match inside a JSON string, where its quotes are escaped.
var statedVerdict = regexp.MustCompile(`(?i)"verdict"\s*:\s*"(APPROVE|REVISE|REJECT)"`)

type verdict struct {
	Verdict  string `json:"verdict"`
	Feedback string `json:"feedback"`
}

func (v *verdict) approves() bool { return v != nil && v.Verdict == approve }

// readVerdict returns the reply's verdict, or else what is wrong with the reply.
func readVerdict(reply agent.Result) (v verdict, flaw string) {
	object := flow.FinalObject(reply)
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
