package eval

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/userfile"
	"github.com/openswarm/openswarm/internal/yamledit"
)

// maxFileBytes has room for SWE-bench's whole test set.
const maxFileBytes = 256 << 20

const fileHead = `# Past changes for ` + "`openswarm eval run`" + ` to replay. Edit them freely; "skip: true" leaves one out.
# A text from a commit message may give the fix away. Reword it as the issue that someone would have filed.
`

var (
	commitID = lazyregexp.New(`^[0-9a-f]{7,40}$`)
	caseKeys = strings.Fields("id skip title body textFrom base fix testFiles failToPass failsAnyway")
)

// ReadCases reads a file of cases: our own YAML, or SWE-bench's JSON lines. It includes those to skip.
func ReadCases(path string) ([]Case, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	parse := parseOwn
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		parse = parseSWEBench
	}
	cases, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return cases, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return userfile.ReadText(file, maxFileBytes)
}

func parseOwn(text []byte) (cases []Case, err error) {
	root, err := userfile.ParseYAML(text)
	if err != nil || root == nil {
		return nil, err
	}
	var file struct {
		Cases []yaml.Node `yaml:"cases"`
	}
	if err := cmp.Or(checkKeys(root, []string{"cases"}), root.Decode(&file)); err != nil {
		return nil, err
	}
	for i := range file.Cases {
		node, c := userfile.Unalias(&file.Cases[i]), Case{}
		if err := cmp.Or(checkKeys(node, caseKeys), node.Decode(&c)); err != nil {
			return nil, err
		}
		if problem := c.problem(cases); problem != "" {
			return nil, fmt.Errorf("line %d: %s", node.Line, problem)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func checkKeys(block *yaml.Node, known []string) error {
	if block.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: want a block with the keys %s", block.Line, strings.Join(known, ", "))
	}
	for _, entry := range userfile.Entries(block) {
		if !slices.Contains(known, entry.Key) {
			return fmt.Errorf("line %d: %s: unknown key; %s", entry.Line, entry.Key, userfile.SuggestKey(entry.Key, known))
		}
	}
	return nil
}

// problem says what keeps a case from being replayed after the earlier ones, or is empty.
func (c Case) problem(earlier []Case) string {
	switch {
	case c.ID == "" || strings.TrimSpace(c.Title) == "":
		return "a case needs an id and a text"
	case slices.ContainsFunc(earlier, func(other Case) bool { return other.ID == c.ID }):
		return "an earlier case has the id " + c.ID + "; give each its own"
	case !commitID().MatchString(c.Base):
		return fmt.Sprintf("the base of %s is %.50q; want the id of a commit", c.ID, c.Base)
	case c.TestPatch != "":
		return ""
	case !commitID().MatchString(c.Fix) || len(c.TestFiles) == 0:
		return c.ID + " has no hidden tests; want the id of a commit as its fix, and that commit's testFiles"
	}
	return ""
}

func parseSWEBench(text []byte) (cases []Case, err error) {
	lines := bufio.NewScanner(bytes.NewReader(text))
	lines.Buffer(nil, maxFileBytes)
	for number := 1; lines.Scan(); number++ {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		var instance struct {
			ID        string `json:"instance_id"`
			Base      string `json:"base_commit"`
			Statement string `json:"problem_statement"`
			Patch     string `json:"patch"`
			TestPatch string `json:"test_patch"`
		}
		if err := json.Unmarshal(lines.Bytes(), &instance); err != nil {
			return nil, fmt.Errorf("line %d: want one whole JSON object on each line: %w", number, err)
		}
		if instance.Patch == "" || instance.TestPatch == "" {
			return nil, fmt.Errorf("line %d: want instance_id, base_commit, problem_statement, patch and test_patch", number)
		}
		title, body, _ := strings.Cut(strings.TrimSpace(instance.Statement), "\n")
		c := Case{
			ID: instance.ID, Title: strings.TrimSpace(title), Body: strings.TrimSpace(body), TextFrom: FromIssue,
			Base: instance.Base, Patch: instance.Patch, TestPatch: instance.TestPatch,
		}
		if problem := c.problem(cases); problem != "" {
			return nil, fmt.Errorf("line %d: %s", number, problem)
		}
		cases = append(cases, c)
	}
	return cases, lines.Err()
}

// AppendCase adds a case to a file of our own, which it creates if need be. What people have written there stays.
func AppendCase(path string, c Case) error {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = []byte(fileHead), nil
	}
	if err != nil {
		return err
	}
	var item yaml.Node
	if err := item.Encode(c); err != nil {
		return err
	}
	text, err = yamledit.Append(text, "cases", &item)
	if err != nil {
		return fmt.Errorf("add a case to %s: %w", path, err)
	}
	return atomicfile.Write(path, text)
}
