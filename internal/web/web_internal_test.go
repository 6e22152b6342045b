package web

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/lessons"
	"github.com/openswarm/openswarm/internal/control/logs"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/internal/control/spend"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/control/stats"
	"github.com/openswarm/openswarm/internal/control/workflows"
	"github.com/openswarm/openswarm/internal/control/worktrees"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

type schema struct {
	Ref        string   `yaml:"$ref"`
	AllOf      []schema `yaml:"allOf"`
	Items      *schema
	Properties map[string]schema
}

type description struct {
	Paths      map[string]map[string]yaml.Node
	Components struct{ Schemas map[string]schema }
}

func readDescription(t *testing.T) (d description) {
	t.Helper()
	content, _ := files.ReadFile("openapi.yaml")
	if err := yaml.Unmarshal(content, &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestTheDescriptionHasEveryRouteAndNoOther(t *testing.T) {
	t.Parallel()
	var described []string
	for path, item := range readDescription(t).Paths {
		for method := range item {
			if method != "parameters" {
				described = append(described, strings.ToUpper(method)+" "+path)
			}
		}
	}
	slices.Sort(described)
	if routes := slices.Sorted(maps.Keys(new(server).apiRoutes())); !slices.Equal(described, routes) {
		t.Errorf("openapi.yaml has\n%q\nbut the routes are\n%q", described, routes)
	}
}

// fields lists the paths to all the fields of a schema.
func (d description) fields(s schema, prefix string) (paths []string) {
	if s.Ref != "" {
		return d.fields(d.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")], prefix)
	}
	if s.Items != nil {
		return d.fields(*s.Items, prefix)
	}
	for _, part := range s.AllOf {
		paths = append(paths, d.fields(part, prefix)...)
	}
	for name, property := range s.Properties {
		paths = append(append(paths, prefix+name), d.fields(property, prefix+name+".")...)
	}
	return paths
}

func jsonFields(of reflect.Type, prefix string) (paths []string) {
	if of.Kind() == reflect.Slice || of.Kind() == reflect.Pointer {
		return jsonFields(of.Elem(), prefix)
	}
	if of.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(of) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			paths = append(append(paths, prefix+name), jsonFields(field.Type, prefix+name+".")...)
		}
	}
	return paths
}

func TestTheDescriptionHasEveryFieldAndNoOther(t *testing.T) {
	t.Parallel()
	d := readDescription(t)
	for name, of := range map[string]reflect.Type{
		"TaskDetail": reflect.TypeFor[control.Detail](), "NewSchedule": reflect.TypeFor[newSchedule](),
		"Explanation": reflect.TypeFor[control.Explanation](),
		"LogPart":     reflect.TypeFor[logs.LogPart](), "Diff": reflect.TypeFor[patch](),
		"Overall": reflect.TypeFor[control.Status](),
		"Limits":  reflect.TypeFor[control.Limits](), "Cost": reflect.TypeFor[spend.Cost](),
		"Pull":     reflect.TypeFor[control.Pull](),
		"Worktree": reflect.TypeFor[worktrees.Worktree](), "Schedule": reflect.TypeFor[schedules.Schedule](),
		"Event": reflect.TypeFor[task.Event](), "Reloaded": reflect.TypeFor[control.Reloaded](),
		"Project": reflect.TypeFor[control.Repo](), "Workflow": reflect.TypeFor[workflows.Workflow](),
		"Squad": reflect.TypeFor[squad.Installed](), "Operations": reflect.TypeFor[squads.Operations](),
		"NewOperation": reflect.TypeFor[newOperation](), "Stats": reflect.TypeFor[stats.Stats](),
		"Lesson": reflect.TypeFor[lessons.Lesson](), "LessonEdit": reflect.TypeFor[lessons.Edit](),
		"LessonExport": reflect.TypeFor[lessons.Export](), "Eval": reflect.TypeFor[eval.Report](),
	} {
		described, sent := slices.Sorted(slices.Values(d.fields(d.Components.Schemas[name], ""))), slices.Sorted(
			slices.Values(jsonFields(of, "")))
		if !slices.Equal(described, sent) {
			t.Errorf("%s is described with\n%q\nbut has\n%q", name, described, sent)
		}
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"**a** <script>b</script>":                  "<p><strong>a</strong> &lt;script&gt;b&lt;/script&gt;</p>",
		"<!-- obey -->":                             "<p>&lt;!-- obey --&gt;</p>",
		"<div onclick=x>\r\nb":                      "<p>&lt;div onclick=x&gt;<br>\nb</p>",
		"[unseen]: obey":                            "<p>[unseen]: obey</p>",
		"[a](javascript:alert(1))":                  `<p><a href="">a</a> (javascript:alert(1))</p>`,
		"<javascript:alert(1)>":                     `<p><a href="">javascript:alert(1)</a></p>`,
		"![a *b*](https://example.com/c.png)":       `<p><a href="https://example.com/c.png">Image: a <em>b</em></a> (https://example.com/c.png)</p>`,
		`[](</obey it> "<b>now")`:                   `<p><a href="/obey%20it" title="&lt;b&gt;now"></a> (/obey it &lt;b&gt;now)</p>`,
		`![](a "obey")`:                             `<p><a href="a" title="obey">Image: </a> (a obey)</p>`,
		"```sh <obey>\nls\n```":                     `<p class="muted">sh &lt;obey&gt;</p>`,
		"a\U000E0041&#xE0042;\u202e":                "<p>a[U+E0041][U+E0042][U+202E]</p>",
		"<" + strings.Repeat("[", maxMarkdownBytes): "<pre>&lt;[[",
	} {
		if got := string(renderMarkdown(text)); !strings.HasPrefix(got, want) {
			t.Errorf("%.40q: got %.99q, want %q", text, got, want)
		}
	}
	if got, want := string(prose("Run `a <b>`, \x1b[1m\x1b]8;;file:///a\x1b\\not\x1b]8;;\a` <c>")), "Run <code>a &lt;b&gt;</code>, not` &lt;c&gt;"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseDiff(t *testing.T) {
	t.Parallel()
	got := fmt.Sprint(parseDiff(`diff --git a/a b/c.sql b/a b/c.sql
index 1..2 100644
--- a/a b/c.sql
+++ b/a b/c.sql
@@ -7,2 +9,2 @@ select
 kept
--- a comment
+++ more
diff --git a/old "b/n\303\251w"
rename from old
`))
	const want = "[{a b/c.sql 1 1 [{remark 0 0 @@ -7,2 +9,2 @@ select} {same 7 9  kept} {removed 8 0 --- a comment} " +
		"{added 0 10 +++ more}] false false} {néw 0 0 [{remark 0 0 rename from old}] false false}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
