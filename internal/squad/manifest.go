package squad

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ManifestFile describes a squad, and skillFile a skill, in the same form.
const (
	ManifestFile = "MANIFEST.md"
	skillFile    = "SKILL.md"
)

// Manifest describes a squad or a skill.
type Manifest struct {
	// Name is the name of the manifest's folder, whatever the file says.
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	// Skills and Servers are the skills and servers that the manifest itself names.
	Skills  []string `json:"skills,omitempty"`
	Servers []string `json:"mcps,omitempty"`
	// Prerequisite is the file that says what a person must set up.
	Prerequisite string `json:"-"`
	// Asks grants nothing: only the config does.
	Asks Access `json:"-"`

	document Document
}

// Access is what a squad wants beyond its operation's folder.
type Access struct {
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	Env   []string `json:"env,omitempty"`
	// Project asks for a copy of the project from which an operation is dispatched.
	Project bool `json:"project,omitempty"`
}

// Section is [Document.Section].
func (m Manifest) Section(heading string) string { return m.document.Section(heading) }

func readManifest(root fs.FS, p part) (Manifest, error) {
	m := Manifest{Name: p.name()}
	file, err := root.Open(p.mainFile())
	if err != nil {
		return m, err
	}
	defer file.Close()
	d, err := readDocument(file)
	if err != nil {
		return m, fmt.Errorf("%s: %w", p.mainFile(), err)
	}
	if len(d.values) == 0 && strings.TrimSpace(d.Body) == "" {
		return m, fmt.Errorf("%s is empty; say in it what %s does", p.mainFile(), m.Name)
	}
	m.document, m.Version, m.Prerequisite = d, d.Text("version"), d.Text("prereq")
	m.Description = strings.Join(strings.Fields(d.Text("description")), " ")
	m.Skills, m.Servers = d.list(d.keysNamed("skills")...), d.list(d.keysNamed("mcps")...)
	m.Asks = Access{Read: d.list("access.read"), Write: d.list("access.write"), Env: d.list("access.env")}
	m.Asks.Project, err = d.flag("access.project")
	if err != nil {
		return m, fmt.Errorf("%s: %w", p.mainFile(), err)
	}

	if d.mislaysDependencies() {
		return m, fmt.Errorf("%s: dependencies does not say which are skills and which are MCP servers; "+
			"write skills: [a, b] and mcps: [c] below it", p.mainFile())
	}
	for _, name := range slices.Concat(m.Skills, m.Servers) {
		if err := CheckName(name); err != nil {
			return m, fmt.Errorf("%s: among its dependencies, %w", p.mainFile(), err)
		}
	}
	if m.Prerequisite != "" && !filepath.IsLocal(m.Prerequisite) {
		return m, fmt.Errorf("%s: prereq leads out of %s; name a file in it", p.mainFile(), p)
	}
	return m, nil
}

// mislaysDependencies reports whether skills or servers seem to be named where they would go unseen.
// A skill written for another program may well list packages there, such as python>=3.8.
func (d Document) mislaysDependencies() bool {
	for key := range d.values {
		meant := strings.TrimSuffix(strings.ToLower(key), "s") + "s"
		if (meant == "dependencies.skills" || meant == "dependencies.mcps") && path.Ext(key) != path.Ext(meant) {
			return true
		}
	}
	bare := d.list("dependencies")
	return len(bare) > 0 && !slices.ContainsFunc(bare, func(name string) bool { return CheckName(name) != nil })
}
