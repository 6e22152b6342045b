package operation

import (
	"fmt"
	"os"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/squad"
)

const assignmentHeading = "\n## Assignment\n"

// frontmatter is the YAML header of OPERATION.md. The agent fills in the last three fields.
type frontmatter struct {
	ID           string            `yaml:"operation_id"`
	Squad        string            `yaml:"squad"`
	Source       string            `yaml:"source,omitempty"`
	References   []squad.Reference `yaml:"references"`
	CreatedAt    time.Time         `yaml:"created_at"`
	DispatchedAt time.Time         `yaml:"dispatched_at"`
	Status       squad.Status      `yaml:"status"`
	Summary      string            `yaml:"summary"`
	CompletedAt  string            `yaml:"completed_at"`
}

// openRecord writes an OPERATION.md that says active, and reports whether there was one.
// What an agent has added to its body stays. A reminded agent finds the whole file as it left it.
func (f folder) openRecord(context string, reminding bool) (existed bool, err error) {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	_, missing := root.Lstat(squad.OperationFile)
	existed = missing == nil
	if existed && reminding {
		return true, nil
	}

	o := f.operation
	text := squad.Request{Brief: o.Brief, Details: o.Details}.Text()
	body := fmt.Sprintf("\n# %s\n%s\n%s\n\n### Context\n\n%s", text.Title, assignmentHeading, text.Body, context)
	if left, err := squad.ReadRecord(f.dir); err == nil && strings.Contains(left.Body, assignmentHeading) {
		body = left.Body
	}
	head, err := yaml.Marshal(frontmatter{
		ID: o.ID, Squad: o.Squad, Source: o.Source, References: o.References, CreatedAt: o.CreatedAt,
		DispatchedAt: o.DispatchedAt, Status: squad.Active,
	})
	if err != nil {
		return existed, err
	}
	if err := root.RemoveAll(squad.OperationFile); err != nil {
		return existed, err
	}
	return existed, root.WriteFile(squad.OperationFile, fmt.Appendf(nil, "---\n%s---\n%s\n", head, body), 0o600)
}
