package linear_test

import (
	"os"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func loadSchema(t *testing.T, path string) *ast.Schema {
	t.Helper()
	schema, err := gqlparser.LoadSchema(&ast.Source{Name: path, Input: read(t, path)})
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestOperationsAndTypesAgreeWithLinearsSchema(t *testing.T) {
	t.Parallel()
	path := os.Getenv("LINEAR_SCHEMA")
	if path == "" {
		t.Skip("LINEAR_SCHEMA does not name a copy of Linear's schema")
	}
	full := loadSchema(t, path)
	if _, problems := gqlparser.LoadQueryWithRules(full, read(t, "operations.graphql"), nil); len(problems) > 0 {
		t.Error(problems)
	}
	for name, ours := range loadSchema(t, "schema.graphql").Types {
		theirs := full.Types[name]
		if theirs == nil {
			t.Errorf("Linear has no type %s", name)
			continue
		}
		for _, field := range ours.Fields {
			if their := theirs.Fields.ForName(field.Name); their == nil || their.Type.String() != field.Type.String() {
				t.Errorf("Linear has no field %s.%s of the type %s", name, field.Name, field.Type)
			}
		}
	}
}

func TestTheFakeHasThisSchema(t *testing.T) {
	t.Parallel()
	if read(t, "schema.graphql") != read(t, "../../internal/fake/linear/schema.graphql") {
		t.Error("the fake's schema differs; run go generate ./pkg/linear")
	}
}
