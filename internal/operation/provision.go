package operation

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/squad"
)

// folder is an operation's folder. An agent may have left links in it, so it is written through an [os.Root].
type folder struct {
	layout
	dir       string
	operation squad.Operation
	own       squad.Server
}

type protocolInput struct {
	Squad     string
	Skills    []squad.Component
	SkillsDir string
	// HasProject says that the agent finds a copy of a project.
	HasProject bool
}

// settings is any of the files in which a runtime finds servers or hooks.
type settings struct {
	Servers map[string]json.RawMessage   `json:"mcpServers,omitempty"`
	Hooks   map[string][]json.RawMessage `json:"hooks,omitempty"`
}

// provision writes afresh all that is not the agent's own work.
func (f folder) provision(kit squad.Kit) (squad.Servers, error) {
	servers := squad.Servers{InFolder: f.serversFile != ""}
	for _, server := range kit.Servers {
		if !server.IsOwn() {
			servers.All = append(servers.All, server)
		}
	}
	servers.All = append(servers.All, f.own)

	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return servers, err
	}
	defer root.Close()
	for _, name := range []string{squad.CopyFolder, ".git", ".agents", ".mcp.json", f.dot, f.agentFile} {
		if err := safefs.RemoveAll(filepath.Join(f.dir, name)); err != nil {
			return servers, err
		}
	}
	protocol, err := render("protocol", protocolInput{
		Squad: kit.Squad.Name, Skills: kit.Skills, SkillsDir: f.skills, HasProject: f.operation.Project != "",
	})
	if err != nil {
		return servers, err
	}
	if err := root.WriteFile(f.agentFile, []byte(protocol), 0o600); err != nil {
		return servers, err
	}
	if err := markAsRepository(root); err != nil {
		return servers, err
	}
	if err := copySquad(root, kit.Squad); err != nil {
		return servers, err
	}
	for _, skill := range kit.Skills {
		if err := skill.CopyTo(root, path.Join(f.skills, skill.Name)); err != nil {
			return servers, err
		}
	}
	declarations, err := kit.CopyHooksTo(root, path.Join(f.dot, "hooks"), f.runtime)
	if err != nil {
		return servers, err
	}
	return servers, f.writeSettings(root, declarations, servers.All)
}

// markAsRepository has Copilot CLI find the hooks, and ends every runtime's search in the folders above.
func markAsRepository(root *os.Root) error {
	for _, dir := range []string{".git/objects", ".git/refs"} {
		if err := root.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return root.WriteFile(".git/HEAD", []byte("ref: refs/heads/main\n"), 0o600)
}

func copySquad(root *os.Root, own squad.Component) error {
	if err := own.CopyTo(root, squad.CopyFolder); err != nil {
		return err
	}
	return fs.WalkDir(root.FS(), squad.CopyFolder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return root.Chmod(name, info.Mode()&^0o222)
	})
}

func (f folder) writeSettings(root *os.Root, declarations []squad.HookFile, servers []squad.Server) error {
	hooks := map[string][]json.RawMessage{}
	for _, declaration := range declarations {
		for event, entries := range declaration.Events {
			hooks[event] = append(hooks[event], entries...)
		}
	}
	definitions := map[string]json.RawMessage{}
	for _, server := range servers {
		definitions[server.Name] = server.Definition
	}

	files := map[string]settings{f.hooksFile: {Hooks: hooks}}
	files[f.serversFile] = settings{Servers: definitions, Hooks: files[f.serversFile].Hooks}
	delete(files, "")
	for name, file := range files {
		content, err := json.MarshalIndent(file, "", "  ")
		if err != nil {
			return err
		}
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		if err := root.WriteFile(name, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
