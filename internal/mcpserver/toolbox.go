package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openswarm/openswarm/internal/control"
)

// toolbox is a server with its tools.
type toolbox struct {
	Options
	server *mcp.Server
	names  []string
}

func newToolbox(opts Options, instructions string) *toolbox {
	t := &toolbox{Options: opts, server: mcp.NewServer(&mcp.Implementation{Name: opts.Name, Version: opts.Version},
		&mcp.ServerOptions{
			Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		})}
	// As in SWAT, a model gets to read that it has made a tool up.
	t.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			call, ok := request.(*mcp.CallToolRequest)
			if ok && call.Params != nil && !slices.Contains(t.names, call.Params.Name) {
				return reply("",
					fmt.Errorf("unknown tool %.80q; there are: %s", call.Params.Name, strings.Join(t.names, ", "))), nil
			}
			return next(ctx, method, request)
		}
	})
	return t
}

// tool describes one.
type tool struct {
	name, description string
	// verb begins its errors.
	verb string
	// usesConfig has the config read afresh first, since a client may keep the server for days.
	readOnly, usesConfig bool
}

// add adds a tool whose parameters are the fields of Params. One without omitempty is required.
func add[Params any](t *toolbox, spec tool, call func(context.Context, *control.Service, Params) (string, error)) {
	schema, err := jsonschema.For[Params](nil)
	if err != nil {
		panic(err) // the types are our own
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // some providers refuse an object without
	}
	t.names = append(t.names, spec.name)
	described := &mcp.Tool{
		Name: spec.name, Description: spec.description, InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: spec.readOnly},
	}
	t.server.AddTool(described, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		params, err := decode[Params](request.Params.Arguments, schema)
		if err != nil {
			return reply("", err), nil
		}
		if located, ok := any(&params).(projectParams); ok {
			dir, ask := locateClient(ctx, request)
			if ask != nil {
				return ask, nil
			}
			located.setClientDir(dir)
		}
		var text string
		service, err := t.Control(ctx)
		if err == nil && spec.usesConfig {
			err = t.Reload()
		}
		if err == nil {
			text, err = call(ctx, service, params)
		}
		if err != nil {
			err = fmt.Errorf("%s failed: %w", spec.verb, err)
		}
		return reply(text, err), nil
	})
}

// decode words its errors as SWAT does, where the SDK would quote the schema.
func decode[Params any](arguments json.RawMessage, schema *jsonschema.Schema) (params Params, err error) {
	var given map[string]json.RawMessage
	if len(arguments) > 0 {
		err = errors.Join(json.Unmarshal(arguments, &given), json.Unmarshal(arguments, &params))
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if schema.Properties[name] == nil {
			return params, fmt.Errorf("%.80q is no parameter of this tool; it has %s", name,
				slices.Sorted(maps.Keys(schema.Properties)))
		}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		name := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:] // an embedded struct's name comes first
		return params, fmt.Errorf("%s must be of type %s, not %s", name, schema.Properties[name].Type, wrong.Value)
	} else if err != nil {
		return params, errors.New("the arguments must be an object")
	}
	for _, name := range schema.Required {
		var text string
		if json.Unmarshal(given[name], &text) != nil || strings.TrimSpace(text) == "" {
			return params, errors.New(name + " is required")
		}
	}
	return params, nil
}

func reply(text string, err error) *mcp.CallToolResult {
	if err != nil {
		text = err.Error()
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}
}

// asJSON returns a value as a tool's text, unless err is set.
func asJSON[Value any](value Value, err error) (string, error) {
	if err != nil {
		return "", err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return strings.TrimSpace(text.String()), err
}

// none is the parameters of a tool that has none.
type none struct{}
