package config

import "slices"

// Runtime describes an agent's program, for the code that needs to know of it but does not run it.
type Runtime struct {
	// Name is the adapter's name in a config. For all but [AdapterCommand], it is also the program on PATH.
	Name string
	// Title is the product's name.
	Title string
	// LegacyNames are the adapters of the TypeScript OpenSwarm that this one stands in for.
	LegacyNames []string

	// KeyVariables hold what the program pays with. Their values are secrets.
	KeyVariables []string
	// NoSubscription says that a login of the program cannot be shared with a task, so that only a key pays.
	NoSubscription bool
	// CapsItself says that the program knows its true cost, and stops at a cap that it is given.
	CapsItself bool

	// Providers lists the providers whose models the program takes without their prefix,
	// where a workflow writes provider/model. A program with AnyProvider takes that form whole.
	Providers   []string
	AnyProvider bool
	// CheapModel classifies operations, unless the config names a model. It is empty for the program's default.
	CheapModel string

	// PreferredForOperations makes this runtime the default for operations wherever it is installed.
	PreferredForOperations bool
	Layout                 Layout
}

// Layout says where a program looks for things in its working folder.
type Layout struct {
	// AgentFile holds the program's instructions. It is empty for AGENTS.md.
	AgentFile string
	// Dir is the program's own folder, and SkillsDir holds its skills. They are empty for .agents and .agents/skills.
	Dir, SkillsDir string
	// ServersFile lists the MCP servers. It is empty for a program that is handed its servers.
	ServersFile string
	// HooksFile gathers the hooks' declarations. It is empty for a program that reads them where they are.
	HooksFile string
}

// AdapterNames lists the name of every runtime.
func (c Catalog) AdapterNames() []string {
	var names []string
	for _, runtime := range c.Runtimes {
		names = append(names, runtime.Name)
	}
	return names
}

// Runtime returns the runtime behind an adapter's name, or the zero value if there is none.
func (c Catalog) Runtime(adapter string) Runtime {
	i := slices.IndexFunc(c.Runtimes, func(runtime Runtime) bool { return runtime.Name == adapter })
	if i < 0 {
		return Runtime{}
	}
	return c.Runtimes[i]
}

// Agents returns the runtimes that have a program of their own, in the order in which a default is looked for.
func (c Catalog) Agents() []Runtime {
	isCommand := func(runtime Runtime) bool { return runtime.Name == AdapterCommand }
	return slices.DeleteFunc(slices.Clone(c.Runtimes), isCommand)
}
