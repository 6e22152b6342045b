// Package squad keeps the library of squads, with the skills and MCP servers that
// they depend on, and installs them from a marketplace. The files are in SWAT's format.
package squad

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"
)

const maxNameBytes = 64

// The folders of a library, and of a marketplace.
const (
	squadsFolder  = "squads"
	skillsFolder  = "skills"
	serversFolder = "mcps"
)

// Every squad has these two, whatever its manifest says.
const (
	debriefSkill = "debrief"
	// OwnServer is the MCP server through which an operation reaches OpenSwarm.
	OwnServer = "swat"
)

// CheckName returns an error unless name can name a squad, a skill or a server. Each such name becomes a file name.
func CheckName(name string) error {
	usable := name != "" && len(name) <= maxNameBytes
	for i, r := range name {
		usable = usable && (unicode.IsLetter(r) || unicode.IsDigit(r) || (i > 0 && strings.ContainsRune("._-", r)))
	}
	if !usable {
		return fmt.Errorf("%.80q is not a usable name; write up to %d letters, digits, dots and dashes, "+
			"starting with a letter or digit", name, maxNameBytes)
	}
	return nil
}

// part is the path of a squad, a skill or a server in a library or a marketplace.
type part string

func squadPart(name string) part  { return part(squadsFolder + "/" + name) }
func skillPart(name string) part  { return part(skillsFolder + "/" + name) }
func serverPart(name string) part { return part(serversFolder + "/" + name + ".json") }

func (p part) name() string {
	if path.Dir(string(p)) == serversFolder {
		return strings.TrimSuffix(path.Base(string(p)), ".json")
	}
	return path.Base(string(p))
}

// mainFile is the one without which the part is not there.
func (p part) mainFile() string {
	switch path.Dir(string(p)) {
	case squadsFolder:
		return string(p) + "/" + ManifestFile
	case skillsFolder:
		return string(p) + "/" + skillFile
	}
	return string(p)
}

func (p part) isIn(root fs.FS) bool {
	_, err := fs.Stat(root, p.mainFile())
	return err == nil
}

// partsIn lists one folder of root, in the order of the names.
func partsIn(root fs.FS, folder string) []part {
	entries, _ := fs.ReadDir(root, folder) // without the folder there are none
	var parts []part
	for _, entry := range entries {
		p := part(folder + "/" + entry.Name())
		if CheckName(p.name()) == nil && p.isIn(root) && (folder != serversFolder || p == serverPart(p.name())) {
			parts = append(parts, p)
		}
	}
	return parts
}
