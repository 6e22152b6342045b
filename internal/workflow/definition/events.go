package definition

import (
	"net/url"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
)

// Event is what a run posts to its NotifyURL.
type Event struct {
	Time       time.Time `json:"ts"`
	Name       string    `json:"event"`
	RunID      string    `json:"runId"`
	WorkflowID string    `json:"workflowId"`
	TaskID     string    `json:"taskId"`
	StepID     string    `json:"stepId,omitempty"`
	AgentID    string    `json:"agentId,omitempty"`
	StoryID    string    `json:"storyId,omitempty"`
	StoryTitle string    `json:"storyTitle,omitempty"`
	Detail     string    `json:"detail,omitempty"`
}

// CheckNotifyURL returns an error for an address that events cannot go to. The error does not quote the address.
func CheckNotifyURL(address string) error {
	address, _ = SplitNotifyURL(address)
	return config.CheckURL(address)
}

// SplitNotifyURL takes the suffix #auth=VALUE off an address, and returns the value decoded.
func SplitNotifyURL(written string) (address, authorization string) {
	address, authorization, _ = strings.Cut(written, "#auth=")
	if decoded, err := url.PathUnescape(authorization); err == nil {
		return address, decoded
	}
	return address, authorization
}
