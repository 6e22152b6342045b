package definition

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/userfile"
)

// FileName is the name of a workflow's definition, in its folder.
const FileName = "workflow.yml"

const (
	maxIDBytes = 64
	// maxEntries bounds the agents, the steps, and the files of one agent.
	maxEntries = 500
	// maxRemarks bounds the problems, and the warnings.
	maxRemarks = 100
	noPolling  = "steps follow each other at once"
)

// Remark is a problem with a workflow, or a warning.
type Remark struct {
	File string `json:"file"`
	// Line is 0 for a remark on the whole file.
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

func (r Remark) String() string {
	if r.Line == 0 {
		return r.File + ": " + r.Text
	}
	return fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Text)
}

// Error is a workflow that cannot be used.
type Error struct {
	Problems []Remark
}

func (e *Error) Error() string {
	lines := []string{"the workflow cannot be used:"}
	for _, problem := range e.Problems {
		lines = append(lines, problem.String())
	}
	return strings.Join(lines, "\n")
}

func problem(file, format string, args ...any) error {
	return &Error{Problems: []Remark{{File: file, Text: fmt.Sprintf(format, args...)}}}
}

// Loaded is a workflow as it was read.
type Loaded struct {
	*Workflow
	Warnings []Remark
	// Outside lists what it takes from outside its own folder.
	Outside []string
}

// reader makes a workflow of parsed YAML. Like Antfarm, it passes over keys that it does not know.
type reader struct {
	Loaded
	file    string
	sources sources
	// adapters are the adapters that an agent may name.
	adapters []string
	problems []Remark
	// room is what the agents' files may still add up to.
	room int
}

func (r *reader) failAt(line int, format string, args ...any) {
	r.problems = r.add(r.problems, line, fmt.Sprintf(format, args...))
}

func (r *reader) warnAt(line int, format string, args ...any) {
	r.Warnings = r.add(r.Warnings, line, fmt.Sprintf(format, args...))
}

func (r *reader) add(remarks []Remark, line int, text string) []Remark {
	if remark := (Remark{File: r.file, Line: line, Text: text}); len(remarks) < maxRemarks &&
		!slices.Contains(remarks, remark) {
		return append(remarks, remark)
	}
	return remarks
}

// read parses a workflow, and returns an [*Error] if it cannot be used. file is the YAML file's name in remarks.
func read(file string, content io.Reader, from sources, adapters []string) (Loaded, error) {
	root, err := userfile.ReadYAML(content)
	switch {
	case err != nil:
		return Loaded{}, syntaxProblem(file, err)
	case root == nil || root.Kind != yaml.MappingNode:
		return Loaded{}, problem(file,
			"want the keys id, agents and steps; `openswarm workflow new NAME` writes an example")
	}
	r := &reader{
		Loaded: Loaded{Workflow: &Workflow{Format: format}}, file: file, sources: from, adapters: adapters,
		room: maxFilesBytes,
	}
	r.readWorkflow(r.fieldOf(FileName, root.Line, root).block())

	byLine := func(a, b Remark) int { return a.Line - b.Line }
	slices.SortStableFunc(r.Warnings, byLine)
	slices.SortStableFunc(r.problems, byLine)
	if len(r.problems) > 0 {
		return Loaded{}, &Error{Problems: r.problems}
	}
	return r.Loaded, nil
}

// syntaxProblem returns a failure to read a file as an [*Error], with its line if it has one.
func syntaxProblem(file string, err error) error {
	if fault, ok := errors.AsType[*userfile.Error](err); ok {
		return &Error{Problems: []Remark{{File: file, Line: fault.Line, Text: fault.Text}}}
	}
	return problem(file, "%v", err)
}

func (r *reader) readWorkflow(top *block) {
	r.ID = top.get("id").id()
	r.Name, r.Description = strings.TrimSpace(top.get("name").anything()), strings.TrimSpace(
		top.get("description").anything())
	top.get("version")
	top.ignore(noPolling, "polling", "cron")
	for _, variable := range top.get("context").block().fields {
		if IsBuiltIn(variable.name) {
			variable.warn("ignored, since OpenSwarm sets this variable")
		} else {
			r.Context = append(r.Context, Variable{Name: variable.name, Value: variable.anything()})
		}
	}

	notifications := top.get("notifications").block()
	if address := notifications.get("url"); address.value != nil {
		if err := CheckNotifyURL(address.word()); err != nil {
			address.warn("ignored: %v", err)
		} else {
			r.NotifyURL = address.word()
		}
	}
	notifications.finish()

	for _, entry := range top.get("agents").entries() {
		r.readAgent(entry.block())
	}
	r.readSteps(top.get("steps"))
	top.finish()
}

func (f field) entries() []field {
	items := f.items()
	if len(items) > maxEntries {
		f.fail("there are over %d; split the workflow", maxEntries)
		return nil
	}
	return items
}

// CheckID returns an error unless id can name a workflow, an agent or a step, and so a folder.
func CheckID(id string) error {
	if id == "" || len(id) > maxIDBytes || strings.ContainsAny(id[:1], ".-") || strings.ContainsAny(id, `/\`) ||
		strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return fmt.Errorf("%.80q is no usable id; use up to %d letters, digits and dashes, such as my-team", id,
			maxIDBytes)
	}
	return nil
}

func (f field) id() string {
	if f.value == nil {
		f.fail("missing; add it")
	} else if err := CheckID(f.word()); err != nil {
		f.fail("%v", err)
	}
	return f.word()
}

func (r *reader) readAgent(b *block) {
	id, role, adapter := b.get("id"), b.get("role"), b.get("adapter")
	agent := Agent{ID: id.id(), Name: b.get("name").anything(), Adapter: adapter.word(), Model: b.get("model").word()}
	if slices.ContainsFunc(r.Agents, func(other Agent) bool { return other.ID == agent.ID }) {
		id.fail("there already is an agent %q; rename one", agent.ID)
	}
	agent.Role = cmp.Or(Role(role.word()), roleOf(agent.ID))
	if !slices.Contains(roles(), agent.Role) {
		role.fail("there is no role %q; use one of %s", agent.Role, roles())
	}
	if agent.Adapter != "" && !slices.Contains(r.adapters, agent.Adapter) {
		adapter.fail("there is no adapter %q; use one of %s", agent.Adapter, r.adapters)
	}
	if agent.Model == "default" {
		agent.Model = ""
	}
	agent.Timeout = cmp.Or(b.get("timeoutSeconds").seconds(), agent.Role.timeout())
	b.get("description")
	b.ignore(noPolling, "pollingModel")
	agent.Files = r.readWorkspace(b.get("workspace").block())
	b.finish()
	r.Agents = append(r.Agents, agent)
}

// escapes reports whether a destination leads out of the folder that it is meant for.
func escapes(destination string) bool {
	return !filepath.IsLocal(destination) ||
		strings.ContainsFunc(destination, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}

func (r *reader) readWorkspace(b *block) (files []File) {
	if baseDir := b.get("baseDir"); baseDir.word() != "" && escapes(baseDir.word()) {
		baseDir.fail("%q leads out of the workflow's folder; use a plain name, or leave it out", baseDir.word())
	}
	add := func(from field, file File) {
		clashes := func(other File) bool {
			return strings.HasPrefix(file.Path+"/", other.Path+"/") || strings.HasPrefix(other.Path, file.Path+"/")
		}
		r.room -= len(file.Content)
		switch {
		case r.room < 0 || len(files) >= maxEntries:
			r.room = -1
			from.fail("the agents' files are over the limit of %d MiB in all, or %d for one agent; leave some out",
				maxFilesBytes>>20, maxEntries)
		case slices.ContainsFunc(files, clashes):
			from.fail("another of the agent's files is in the way of %s; rename one", file.Path)
		default:
			files = append(files, file)
		}
	}
	for _, entry := range b.get("files").block().fields {
		if file, ok := r.readFile(entry); ok {
			add(entry, file)
		}
	}
	for _, entry := range b.get("skills").entries() {
		for _, file := range r.readSkill(entry) {
			add(entry, file)
		}
	}
	b.finish()
	return files
}

func (r *reader) readFile(entry field) (File, bool) {
	switch {
	case r.room < 0:
	case escapes(entry.name) || path.Clean(entry.name) == ".":
		entry.fail("this destination leads out of the agent's folder; use a plain name, such as AGENTS.md")
	case entry.word() == "":
		entry.fail("want the path of a file, from the workflow's folder")
	default:
		file, outside, err := r.sources.file(entry.word())
		if err != nil {
			entry.fail("%v", err)
		}
		r.noteOutside(outside)
		file.Path = path.Clean(entry.name)
		return file, err == nil
	}
	return File{}, false
}

func (r *reader) readSkill(entry field) []File {
	name := entry.word()
	if err := CheckID(name); err != nil {
		entry.fail("%v", err)
		return nil
	} else if r.room < 0 {
		return nil
	}
	files, outside, err := r.sources.skill(name)
	switch {
	case err != nil:
		entry.fail("%v", err)
	case len(files) == 0 && name != "antfarm-workflows": // that skill teaches Antfarm's own commands
		entry.warn("the skill %s is not in the workflow's skills/ nor in ~/.openclaw, so the agent goes without it",
			name)
	}
	r.noteOutside(outside)
	for i := range files {
		files[i].Path = path.Join(skillsFolder, name, files[i].Path)
	}
	return files
}

func (r *reader) noteOutside(path string) {
	if path != "" && !slices.Contains(r.Outside, path) {
		r.Outside = append(r.Outside, path)
	}
}
