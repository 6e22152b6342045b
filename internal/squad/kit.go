package squad

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
)

// Kit is a squad with all that it depends on.
type Kit struct {
	Squad Component
	// Skills are in the order in which a breadth-first search meets them, and Servers in order of mention.
	Skills  []Component
	Servers []Server
}

// Component is a squad or a skill.
type Component struct {
	Manifest
	files fs.FS
	part  part
}

// Server is an MCP server of a kit.
type Server struct {
	Name string `json:"-"`
	// Definition is the server's file, which may well hold more than the fields below.
	Definition json.RawMessage `json:"-"`

	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	URL     string            `json:"url"`
	HTTPURL string            `json:"httpUrl"`
	Headers map[string]string `json:"headers"`
}

// IsOwn reports whether s stands for OpenSwarm itself, under whatever name.
func (s Server) IsOwn() bool { return s.Name == OwnServer || path.Base(s.Command) == OwnServer }

// Components returns the squad, and then its skills.
func (k Kit) Components() []Component { return append([]Component{k.Squad}, k.Skills...) }

func (k Kit) parts() []part {
	var parts []part
	for _, component := range k.Components() {
		parts = append(parts, component.part)
	}
	for _, server := range k.Servers {
		parts = append(parts, serverPart(server.Name))
	}
	return parts
}

// resolver gathers a kit.
type resolver struct {
	// roots returns where to look for a part, best first.
	roots func(part) []fs.FS
	// remedy ends the error for a dependency that is in none of them.
	remedy string
}

func (r resolver) resolve(name string) (kit Kit, err error) {
	kit.Squad, err = r.component(squadPart(name), "")
	if err != nil {
		return kit, err
	}
	protocol := Component{Manifest: Manifest{Skills: []string{debriefSkill}}, part: "every squad"}
	kit.Servers = []Server{{Name: OwnServer}}
	for queue := []Component{protocol, kit.Squad}; len(queue) > 0; queue = queue[1:] {
		needy := queue[0]
		for _, name := range needy.Skills {
			if slices.ContainsFunc(kit.Skills, func(c Component) bool { return c.Name == name }) {
				continue
			}
			skill, err := r.component(skillPart(name), needy.part)
			if err != nil {
				return kit, err
			}
			kit.Skills, queue = append(kit.Skills, skill), append(queue, skill)
		}
		kit.Servers, err = r.addServers(kit.Servers, needy)
		if err != nil {
			return kit, err
		}
	}
	return kit, nil
}

func (r resolver) locate(p, neededBy part) (fs.FS, error) {
	roots := r.roots(p)
	if p == skillPart(debriefSkill) {
		roots = append(roots, shipped())
	}
	if i := slices.IndexFunc(roots, p.isIn); i >= 0 {
		return roots[i], nil
	}
	return nil, fmt.Errorf("%s depends on %s, which is missing; %s", neededBy, p.mainFile(), r.remedy)
}

func (r resolver) component(p, neededBy part) (Component, error) {
	root, err := r.locate(p, neededBy)
	if err != nil {
		return Component{}, err
	}
	c := Component{part: p}
	c.Manifest, err = readManifest(root, p)
	if err == nil {
		c.files, err = fs.Sub(root, string(p))
	}
	return c, err
}

func (r resolver) addServers(servers []Server, needy Component) ([]Server, error) {
	for _, name := range needy.Servers {
		if slices.ContainsFunc(servers, func(s Server) bool { return s.Name == name }) {
			continue
		}
		p, server := serverPart(name), Server{Name: name}
		root, err := r.locate(p, needy.part)
		if err != nil {
			return nil, err
		}
		server.Definition, err = readJSON(root, string(p), &server)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p, err)
		}
		if server.Command+server.URL+server.HTTPURL == "" {
			return nil, fmt.Errorf("%s has neither a command nor a url; it must be one server's object, "+
				"with nothing around it", p)
		}
		servers = append(servers, server)
	}
	return servers, nil
}
