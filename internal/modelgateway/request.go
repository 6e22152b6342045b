package modelgateway

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const (
	// bytesPerToken is a rough mean for code and English.
	bytesPerToken = 4
	// maxModelRunes bounds a name that is stored and shown.
	maxModelRunes = 200
)

// request is a program's request that may be passed on.
type request struct {
	// read is nil for one that costs nothing.
	read  eventReader
	model string
	body  []byte
	// withUsage, if set, is the body of a Chat Completions stream with the usage asked for, which body does not.
	withUsage []byte
}

// inspect refuses a request that would spend or reach more than the gateway can see.
// It looks at every member, since providers differ in which of two with one name they take.
func inspect(route *route, path string, body []byte, web bool) (request, error) {
	asked := request{read: route.read, body: body}
	if route.read == nil {
		return asked, nil
	}
	// A copy of a long conversation would delay it. Nothing changes the body, or keeps a part of it.
	object := gjson.Parse(unsafe.String(unsafe.SliceData(body), len(body))) //nolint:gosec // See above.
	if !object.IsObject() {
		return asked, errors.New("the request is no JSON object")
	}
	var streams, asksForUsage bool
	for name, value := range object.ForEach {
		switch name.Str {
		case "model":
			asked.model = value.Str
		case "stream":
			streams = value.Bool()
		case "stream_options":
			asksForUsage = value.Get("include_usage").Bool()
		}
		if err := checkMember(name.Str, value, web); err != nil {
			return asked, err
		}
	}
	asked.model = fmt.Sprintf("%.*s", maxModelRunes, cmp.Or(modelInPath(path), asked.model))
	if !streams || asksForUsage || !strings.HasSuffix(path, chatPath) {
		return asked, nil
	}
	withUsage, err := sjson.SetBytes(body, "stream_options.include_usage", true)
	asked.withUsage = withUsage
	return asked, err
}

func checkMember(name string, value gjson.Result, web bool) error {
	unset := value.Type == gjson.Null || value.Type == gjson.False || value.Raw == "[]"
	switch {
	case unset:
		return nil
	case name == "background", name == "deferred":
		return errors.New("a request in the background cannot be counted")
	case name == "mcp_servers", name == "container", !web && (name == "web_search_options" || name == "plugins"):
		return hostedToolError(name)
	case name == "tools":
		return checkTools(value, web)
	case name == "input" && strings.Contains(value.Raw, `"tools"`): // where OpenAI's newer models are offered them
		return checkTools(value.Get("#.tools|@flatten"), web)
	}
	return nil
}

var (
	// ownTools are the kinds that the program runs by itself, by the start of their names.
	ownTools = strings.Fields(`function custom namespace tool_search local_shell apply_patch
		bash text_editor computer memory`)
	// webTools are run by the provider, whose replies say how often.
	webTools = strings.Fields(`web_search web_fetch googleSearch google_search urlContext url_context`)
)

// checkTools refuses those that the provider would run: they reach the network past the sandbox,
// and have prices of their own.
func checkTools(tools gjson.Result, web bool) error {
	for _, tool := range tools.Array() {
		for _, kind := range kindsOf(tool) {
			startsKind := func(start string) bool { return strings.HasPrefix(kind, start) }
			allowed := slices.ContainsFunc(ownTools, startsKind) || (web && slices.ContainsFunc(webTools, startsKind))
			if !allowed {
				return hostedToolError(kind)
			}
		}
	}
	return nil
}

// kindsOf returns a tool's type. Google's tools have none, and are named by their members.
func kindsOf(tool gjson.Result) []string {
	var types, members []string
	for name, value := range tool.ForEach {
		members = append(members, name.Str)
		if name.Str == "type" && value.Str != "" {
			types = append(types, value.Str)
		}
	}
	if len(types) > 0 || slices.Contains(members, "input_schema") { // Anthropic's own need no type
		return types
	}
	return members
}

func hostedToolError(kind string) error {
	return fmt.Errorf("%.60q would have the provider run a tool, which this role may not", kind)
}

// estimateTokens guesses the input of a request from its length. Images and encrypted thinking,
// which are long stretches without a space, take far fewer tokens than their bytes suggest.
func estimateTokens(body []byte) int64 {
	const stretchBytes, encodedShare = 4 << 10, 50
	var text int
	for stretch := range slices.Chunk(body, stretchBytes) {
		if len(stretch) == stretchBytes && bytes.IndexByte(stretch, ' ') < 0 {
			text += stretchBytes / encodedShare
		} else {
			text += len(stretch)
		}
	}
	return int64(text / bytesPerToken)
}
