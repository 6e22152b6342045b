package fakelinear

import (
	_ "embed" // for the schema
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

const maxComplexity = 10_000

// schemaSource is a copy of pkg/linear's, made by `go generate` there.
//
//go:embed schema.graphql
var schemaSource string

var schema = gqlparser.MustLoadSchema(&ast.Source{Name: "schema.graphql", Input: schemaSource})

// A query decides the shape of its answer, so values are typed by the schema, not by Go.
type (
	// value is a scalar, nil, a node, a list of nodes, a connection or a resolver.
	value = any
	// node is a GraphQL object. A field that it lacks is null.
	node interface{ field(name string) value }
	// object is a node whose fields are all at hand.
	object map[string]value
	// resolver computes a field when it is asked for.
	resolver func(args input) (value, *failure)
	// input is a field's arguments, or an input object among them.
	input map[string]value
)

func (o object) field(name string) value { return o[name] }

func asInput(v value) input {
	fields, _ := v.(map[string]value)
	return fields
}

func (in input) text(name string) string {
	text, _ := in[name].(string)
	return text
}

func (in input) object(name string) input { return asInput(in[name]) }

func (in input) list(name string) []value {
	items, _ := in[name].([]value)
	return items
}

// operation is a valid request.
type operation struct {
	*ast.OperationDefinition
	variables map[string]value
}

func parse(body io.Reader) (operation, *failure) {
	invalid := func(err error) (operation, *failure) {
		return operation{}, &failure{http.StatusBadRequest, "graphql error", "GRAPHQL_VALIDATION_FAILED", err.Error()}
	}
	var request struct {
		Query, OperationName string
		Variables            map[string]value
	}
	decoder := json.NewDecoder(body)
	decoder.UseNumber()
	if err := decoder.Decode(&request); err != nil {
		return invalid(err)
	}
	document, problems := gqlparser.LoadQueryWithRules(schema, request.Query, nil)
	if len(problems) > 0 {
		return invalid(problems)
	}
	definition := document.Operations.ForName(request.OperationName)
	if definition == nil {
		return invalid(fmt.Errorf("unknown operation %q", request.OperationName))
	}
	variables, err := validator.VariableValues(schema, definition, request.Variables)
	if err != nil {
		return invalid(err)
	}
	op := operation{definition, variables}
	if op.complexity(op.SelectionSet) > maxComplexity {
		return operation{}, &failure{http.StatusBadRequest, "invalid input", "INPUT_ERROR", "Query too complex"}
	}
	return op, nil
}

// fields lists a selection's fields, including the fields of its fragments.
func fields(selections ast.SelectionSet) []*ast.Field {
	var found []*ast.Field
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			found = append(found, selection)
		case *ast.FragmentSpread:
			found = append(found, fields(selection.Definition.SelectionSet)...)
		case *ast.InlineFragment:
			found = append(found, fields(selection.SelectionSet)...)
		}
	}
	return found
}

// complexity prices a selection as Linear does: a tenth for a scalar, one for an
// object, and a connection times the size asked for. Where its rules leave room,
// as for pageInfo, the price is the higher one.
func (op operation) complexity(selections ast.SelectionSet) float64 {
	var points float64
	for _, field := range fields(selections) {
		switch {
		case len(field.SelectionSet) == 0:
			points += 0.1
		case strings.HasSuffix(field.Definition.Type.Name(), "Connection"):
			points += float64(pageSize(field.ArgumentMap(op.variables))) * op.complexity(field.SelectionSet)
		default:
			points += 1 + op.complexity(field.SelectionSet)
		}
	}
	return points
}

// execute picks the selected fields out of source. One failure voids all of it.
func (op operation) execute(source value, selections ast.SelectionSet) (value, *failure) {
	var failed *failure
	switch source := source.(type) {
	case node:
		result := map[string]value{}
		for _, field := range fields(selections) {
			if result[field.Alias], failed = op.resolve(source, field); failed != nil {
				return nil, failed
			}
		}
		return result, nil
	case []node:
		result := make([]value, len(source))
		for i, item := range source {
			if result[i], failed = op.execute(item, selections); failed != nil {
				return nil, failed
			}
		}
		return result, nil
	}
	return source, nil
}

func (op operation) resolve(source node, field *ast.Field) (value, *failure) {
	result := source.field(field.Name)
	if list, ok := result.(connection); ok {
		result = resolver(list.page)
	}
	if compute, ok := result.(resolver); ok {
		args := input(field.ArgumentMap(op.variables))
		for name := range args {
			if hasNull(args.object(name)) {
				return nil, invalidInput("Argument Validation Error: " + name + " has a null field")
			}
		}
		var failed *failure
		if result, failed = compute(args); failed != nil {
			return nil, failed
		}
	}
	return op.execute(result, field.SelectionSet)
}

// hasNull finds a null in an input object, which Linear would take as an order to clear the field.
func hasNull(in input) bool {
	for name, field := range in {
		if field == nil || hasNull(in.object(name)) {
			return true
		}
	}
	return false
}
