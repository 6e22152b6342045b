package claude

import (
	"encoding/json"

	"github.com/openswarm/openswarm/pkg/agent"
)

// The lines of Claude Code's stream-json output, with only the fields in use.

type systemEvent struct {
	Subtype string `json:"subtype"`
	// Model and Servers are set for the subtype "init", and the rest for "api_retry".
	Model   string `json:"model"`
	Servers []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"mcp_servers"`
	Attempt    int    `json:"attempt"`
	MaxRetries int    `json:"max_retries"`
	Status     int    `json:"error_status"`
	Error      string `json:"error"`
}

type assistantEvent struct {
	Message struct {
		ID         string         `json:"id"`
		Model      string         `json:"model"`
		Content    []contentBlock `json:"content"`
		StopReason string         `json:"stop_reason"`
		Usage      tokenCounts    `json:"usage"`
	} `json:"message"`
	// Subagent is empty for the main conversation.
	Subagent string `json:"parent_tool_use_id"`
	// Error is set where the message is Claude Code's own account of a failed request.
	Error  string `json:"error"`
	Status int    `json:"api_error_status"`
}

type contentBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Name and Input describe the use of a tool.
	Name  string `json:"name"`
	Input struct {
		Command     string `json:"command"`
		FilePath    string `json:"file_path"`
		Pattern     string `json:"pattern"`
		Description string `json:"description"`
	} `json:"input"`
}

// streamEvent is a piece of a message. Only the last says how long that was.
type streamEvent struct {
	Event struct {
		Type  string      `json:"type"`
		Usage tokenCounts `json:"usage"`
		Delta struct {
			Text string `json:"text"`
		} `json:"delta"`
	} `json:"event"`
}

type rateLimitEvent struct {
	Info struct {
		Status string `json:"status"`
		// ResetsAt is in Unix seconds.
		ResetsAt int64 `json:"resetsAt"`
	} `json:"rate_limit_info"`
}

type resultEvent struct {
	// Subtype is "success" even for a failed request.
	Subtype    string          `json:"subtype"`
	IsError    bool            `json:"is_error"`
	Status     int             `json:"api_error_status"`
	StopReason string          `json:"stop_reason"`
	Errors     []string        `json:"errors"`
	Text       string          `json:"result"`
	Structured json.RawMessage `json:"structured_output"`
	Denials    []struct {
		Tool string `json:"tool_name"`
	} `json:"permission_denials"`

	CostUSD *float64 `json:"total_cost_usd"`
	// Usage covers the main conversation, and ModelUsage subagents too. Like the cost,
	// ModelUsage counts from the start of the session, and CallUsage only this call.
	Usage      tokenCounts           `json:"usage"`
	ModelUsage map[string]modelUsage `json:"modelUsage"`
	CallUsage  map[string]modelUsage `json:"model_usage_since_last_result"`

	Session        string `json:"session_id"`
	StartupFailure string `json:"startup_failure_reason"`
}

type modelUsage struct {
	Input      int64   `json:"inputTokens"`
	CacheRead  int64   `json:"cacheReadInputTokens"`
	CacheWrite int64   `json:"cacheCreationInputTokens"`
	Output     int64   `json:"outputTokens"`
	CostUSD    float64 `json:"costUSD"`
}

type tokenCounts struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (c tokenCounts) addTo(usage *agent.Usage) {
	usage.InputTokens += c.Input + c.CacheRead + c.CacheWrite
	usage.CachedTokens += c.CacheRead
	usage.OutputTokens += c.Output
}

func (r *resultEvent) usage() agent.Usage {
	var usage agent.Usage
	if r.CostUSD != nil {
		usage.CostUSD, usage.CostKnown = *r.CostUSD, true
	}
	models := r.ModelUsage
	if r.CallUsage != nil {
		models, usage.CostUSD = r.CallUsage, 0
		for _, model := range models {
			usage.CostUSD += model.CostUSD
		}
	}
	for _, model := range models {
		tokenCounts{model.Input, model.CacheRead, model.CacheWrite, model.Output}.addTo(&usage)
	}
	if len(models) == 0 {
		r.Usage.addTo(&usage)
	}
	return usage
}
