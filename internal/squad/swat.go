package squad

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// SWAT is SWAT's own data directory, which is only ever read.
type SWAT struct {
	Dir string
}

// Check returns an error unless the folder is SWAT's.
func (s SWAT) Check() error {
	for _, name := range []string{"blueprints", "squads", "schedules", "intake"} {
		if _, err := os.Stat(filepath.Join(s.Dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return fmt.Errorf("%s has nothing of SWAT's; name its data directory with --from", s.Dir)
}

// Blueprints returns the folder of its squads, skills and servers.
func (s SWAT) Blueprints() string { return filepath.Join(s.Dir, "blueprints") }

// Schedules returns the schedules of both generations of SWAT, and what is wrong with each file that cannot be read.
func (s SWAT) Schedules() (schedules []Schedule, problems []error) {
	files := os.DirFS(s.Dir)
	for _, pattern := range []string{"schedules/*.json", "intake/*.json"} {
		names, _ := fs.Glob(files, pattern) // the pattern is sound
		for _, name := range names {
			schedule := Schedule{ID: strings.TrimSuffix(path.Base(name), ".json"), Enabled: true}
			if _, err := readJSON(files, name, &schedule); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", name, err))
			} else if cmp.Or(schedule.Type, Recurring) == Recurring {
				schedules = append(schedules, schedule)
			}
		}
	}
	return schedules, problems
}

// Past is the folder of an operation of SWAT's.
type Past struct {
	ID    string
	squad string
	dir   string
}

// History returns every operation's folder.
func (s SWAT) History() []Past {
	names, _ := fs.Glob(os.DirFS(s.Dir), "squads/*/operations/*") // as above
	var history []Past
	for _, name := range names {
		past := Past{ID: path.Base(name), squad: strings.Split(name, "/")[1], dir: filepath.Join(s.Dir, name)}
		if CheckName(past.squad) != nil {
			past.squad = "" // it was never classified
		}
		if isOperationID(past.ID) {
			history = append(history, past)
		}
	}
	return history
}

// CopyTo copies the operation's files to dir, but for its scratch.
func (p Past) CopyTo(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return copyTree(root, ".", os.DirFS(p.dir), ".", func(name string) bool { return name == ScratchFolder })
}

// Read returns the operation, which has ended, and its report. One that is broken,
// unfinished or completed only by its own word has failed.
func (p Past) Read() (o Operation, report string) {
	o = Operation{ID: p.ID, Squad: p.squad, Status: Failed, FailureReason: NotCompleted}
	d, err := ReadRecord(p.dir)
	report, reportErr := ReadReport(p.dir)

	title, _, _ := strings.Cut(strings.TrimSpace(d.Body), "\n")
	o.Brief, o.Details = cmp.Or(strings.TrimSpace(strings.TrimLeft(title, "#")),
		"Operation "+p.ID), d.Section("Assignment")
	o.Summary, o.Source = d.Text("summary"), d.Text("source")
	for _, value := range d.list("references.value") {
		if reference := ReferenceTo(strings.Trim(value, "./")); reference.Value == value {
			o.References = append(o.References, reference)
		}
	}
	day, _ := time.Parse(idDate, p.ID[:len(idDate)]) // the id has been checked
	o.CreatedAt, o.DispatchedAt = cmp.Or(d.time("created_at"), day), d.time("dispatched_at")
	ended := cmp.Or(d.time("completed_at"), d.time("failed_at"), o.DispatchedAt, o.CreatedAt)

	switch status := d.Status(); {
	case status == Completed && reportErr == nil:
		o.Status, o.FailureReason, o.CompletedAt = Completed, "", ended
		return o, report
	case status == Completed, err != nil:
		o.Reason = fmt.Sprintf("As SWAT left it, %v.", cmp.Or(err, reportErr))
	case status == Failed:
		o.FailureReason, o.Reason = cmp.Or(task.ReasonCode(d.Text("failure_reason")),
			NotCompleted), "It failed in SWAT."
	default:
		o.Reason = "SWAT had not finished it."
	}
	o.FailedAt = ended
	return o, report
}

func (d Document) time(key string) time.Time {
	t, _ := time.Parse(time.RFC3339, d.Text(key)) // anything else is none
	return t
}
