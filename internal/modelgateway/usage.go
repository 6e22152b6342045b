package modelgateway

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/openswarm/openswarm/internal/pricing"
)

// tally is what a reply has said so far of its request's usage.
type tally struct {
	pricing.Tokens
	model string
	// costUSD is what a router says that it has charged, or zero.
	costUSD float64
	// final says that Tokens are the provider's last word.
	final bool
	// outputBytes measures what the model has said, for a reply that ends without a count.
	outputBytes int64
	// failed says that the reply has reported an error.
	failed bool
}

// eventReader takes one event of a protocol's stream, or the whole of a reply that is not streamed.
// Providers give running totals, so a count replaces the one before it.
type eventReader func(t *tally, event gjson.Result)

func count(object gjson.Result, path string) int64 { return max(object.Get(path).Int(), 0) }

func isPremium(tier gjson.Result) bool { return tier.Str == "priority" || tier.Str == "fast" }

func (t *tally) noteModel(name gjson.Result) {
	if name.Str != "" && name.Str != t.model {
		t.model = strings.Clone(name.Str)
	}
}

func readAnthropic(t *tally, event gjson.Result) {
	kind := event.Get("type").Str
	if kind == "message_start" {
		event = event.Get("message")
	}
	for _, path := range []string{"delta.text", "delta.thinking", "delta.partial_json"} {
		t.outputBytes += int64(len(event.Get(path).Str))
	}
	usage := event.Get("usage")
	if !usage.IsObject() {
		return
	}
	t.noteModel(event.Get("model"))
	// Anthropic counts the cache's tokens apart, and its last event may leave out any count.
	fresh := t.Input - t.CacheRead - t.CacheWrite
	raise := func(total *int64, path string) {
		var steps int64 // a step that compacts the context is only among these
		for _, step := range usage.Get("iterations").Array() {
			steps += count(step, path)
		}
		*total = max(*total, count(usage, path), steps)
	}
	raise(&fresh, "input_tokens")
	raise(&t.CacheRead, "cache_read_input_tokens")
	raise(&t.CacheWrite, "cache_creation_input_tokens")
	raise(&t.CacheWriteHour, "cache_creation.ephemeral_1h_input_tokens")
	raise(&t.Output, "output_tokens")
	raise(&t.Searches, "server_tool_use.web_search_requests")
	t.Input = fresh + t.CacheRead + t.CacheWrite
	t.Premium = t.Premium || isPremium(usage.Get("speed"))
	t.final = kind != "message_start"
}

func readResponses(t *tally, event gjson.Result) {
	t.outputBytes += int64(len(event.Get("delta").Str))
	if response := event.Get("response"); response.IsObject() {
		event = response
	}
	t.failed = t.failed || event.Get("status").Str == "failed"
	if t.readOpenAI(event, "input_tokens", "output_tokens") {
		t.Searches = count(event, `output.#(type=="web_search_call")#|#`)
	}
}

func readChat(t *tally, event gjson.Result) {
	for _, path := range []string{"content", "reasoning", "reasoning_content", "tool_calls.0.function.arguments"} {
		t.outputBytes += int64(len(event.Get("choices.0.delta." + path).Str))
	}
	t.outputBytes += int64(len(event.Get("choices.0.message").Raw))
	t.readOpenAI(event, "prompt_tokens", "completion_tokens")
}

// readOpenAI takes the usage of either of OpenAI's protocols, and reports whether there was any.
func (t *tally) readOpenAI(event gjson.Result, input, output string) bool {
	t.noteModel(event.Get("model"))
	usage := event.Get("usage")
	if count(usage, input) == 0 {
		return false
	}
	t.Input = count(usage, input)
	t.CacheRead = count(usage, input+"_details.cached_tokens")
	t.CacheWrite = count(usage, input+"_details.cache_write_tokens")
	// Some providers show the model's thinking only in the total.
	t.Output = max(count(usage, output), count(usage, "total_tokens")-t.Input)
	t.Premium, t.final = isPremium(event.Get("service_tier")), true
	if !usage.Get("is_byok").Bool() { // otherwise OpenRouter names only its fee
		t.costUSD = max(usage.Get("cost").Num, 0)
	}
	return true
}

func readGoogle(t *tally, event gjson.Result) {
	t.noteModel(event.Get("modelVersion"))
	t.outputBytes += int64(len(event.Get("candidates.0.content.parts").Raw))
	t.Searches = max(t.Searches, count(event, "candidates.0.groundingMetadata.webSearchQueries.#"))
	if usage := event.Get("usageMetadata"); count(usage, "promptTokenCount") > 0 {
		t.Input = count(usage, "promptTokenCount") + count(usage, "toolUsePromptTokenCount")
		t.CacheRead = count(usage, "cachedContentTokenCount")
		t.Output = count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount")
	}
	ending := cmp.Or(event.Get("candidates.0.finishReason").Str, event.Get("promptFeedback.blockReason").Str)
	t.final = t.Input > 0 && (t.final || ending != "")
}

func readOllama(t *tally, event gjson.Result) {
	t.noteModel(event.Get("model"))
	t.outputBytes += int64(len(event.Get("message.content").Str))
	if event.Get("done").Bool() {
		t.Input, t.Output, t.final = count(event, "prompt_eval_count"), count(event, "eval_count"), true
	}
}
