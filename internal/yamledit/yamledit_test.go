package yamledit_test

import (
	"errors"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/yamledit"
)

func TestAppendKeepsWhatWasThere(t *testing.T) {
	t.Parallel()
	var item yaml.Node
	if err := item.Encode(struct{ Name, Path string }{"b", "/b #1"}); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct{ before, after string }{
		"an empty file":                     {"", "projects:\n  - name: b\n    path: '/b #1'\n"},
		"only a comment, without an ending": {"# ours", "# ours\nprojects:\n  - name: b\n    path: '/b #1'\n"},
		"a key without a value": {
			"projects: # none yet\n\nlog: {}\n", "projects: # none yet\n  - name: b\n    path: '/b #1'\n\nlog: {}\n",
		},
		"comments and blank lines around the list": {
			"# top\n\nprojects:\n    # first\n    -   path: /a   # why\n\n# the log\nlog: {}\n",
			"# top\n\nprojects:\n    # first\n    -   path: /a   # why\n    - name: b\n      path: '/b #1'\n\n# the log\nlog: {}\n",
		},
		"dashes at the margin, and a text that ends in a heading": {
			"projects:\n-\n  path: /a\n# aside\n  instructions: |\n    - one\n\n    # Two\nlog: {}\n",
			"projects:\n-\n  path: /a\n# aside\n  instructions: |\n    - one\n\n    # Two\n- name: b\n  path: '/b #1'\nlog: {}\n",
		},
		"Windows line endings": {
			"# top\r\nprojects:\r\n  - path: /a\r\n", "# top\r\nprojects:\r\n  - path: /a\r\n  - name: b\r\n    path: '/b #1'\r\n",
		},
		"an empty list": {
			"a:\n    # b: 1\n\nprojects: [] # none yet\n", "a:\n    # b: 1\n\nprojects: # none yet\n  - name: b\n    path: '/b #1'\n",
		},
		"a null": {"projects: ~\r\n\r\nlog: {}\r\n", "projects:\r\n  - name: b\r\n    path: '/b #1'\r\n\r\nlog: {}\r\n"},
		"a list in brackets": {
			"# top\r\nprojects: [{path: /a}] # ours\r\n", "# top\r\nprojects: [{path: /a}, {name: b, path: '/b #1'}] # ours\r\n",
		},
		"JSON": {`{"log": {}}`, `{"log": {}, projects: [{name: b, path: '/b #1'}]}` + "\n"},
	} {
		after, err := yamledit.Append([]byte(test.before), "projects", &item)
		if err != nil || string(after) != test.after {
			t.Errorf("%s: got %q (%v), want %q", name, after, err, test.after)
		}
	}
}

func TestRemoveTakesOutOneItemAndReturnsIt(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		before      string
		index       int
		after, item string
	}{
		"between comments": {
			"a:\n  list:\n    - x\n    # y is old\n    - path: y # why\n      test: make\n\n    # z is new\n    - z\n", 1,
			"a:\n  list:\n    - x\n    # y is old\n\n    # z is new\n    - z\n", "    - path: y # why\n      test: make\n",
		},
		"before other entries' comments": {
			"a:\n  list:\n  - path: x\n#  - path: old\n\n    # y is the shop\n  - path: y\n", 0,
			"a:\n  list:\n#  - path: old\n\n    # y is the shop\n  - path: y\n", "  - path: x\n",
		},
		"the only one":   {"a:\r\n  list:\r\n  - x\r\n  b: 1\r\n", 0, "a:\r\n  list:\r\n  b: 1\r\n", "  - x\r\n"},
		"in brackets":    {"# top\na:\n  list: [x, y] # ours\n", 1, "# top\na:\n  list: [x] # ours\n", "y\n"},
		"a single value": {"a:\n  list: x # ours\n", 0, "a:\n  list: [] # ours\n", "x # ours\n"},
		"beside a merge": {"b: &b {c: 1}\na: {<<: *b, list: [x]}\n", 0, "b: &b {c: 1}\na: {<<: *b, list: []}\n", "x\n"},
	} {
		after, item, err := yamledit.Remove([]byte(test.before), yamledit.List{"a", "list"}, test.index)
		if err != nil || string(after) != test.after || item != test.item {
			t.Errorf("%s: got %q without %q (%v), want %q without %q", name, after, item, err, test.after, test.item)
		}
	}
}

func TestAListThatOtherKeysShareIsLeftAlone(t *testing.T) {
	t.Parallel()
	text := []byte("theirs: &shared [x]\nours: *shared\n")
	_, appendErr := yamledit.Append(text, "ours", &yaml.Node{Kind: yaml.ScalarNode, Value: "y"})
	_, _, removeErr := yamledit.Remove(text, yamledit.List{"ours"}, 0)
	if !errors.Is(appendErr, yamledit.ErrShared) || !errors.Is(removeErr, yamledit.ErrShared) {
		t.Errorf("got %v and %v", appendErr, removeErr)
	}
}
