package config

// Reserved holds the top-level keys of features that this version lacks. A key
// tagged `reserved` is checked like any other, and warns that it has no effect.
type Reserved struct {
	Database database `yaml:"database"`
	Web      web      `yaml:"web"         reserved:"true"`
}

type database struct {
	URL string `yaml:"url"`
}

type web struct {
	Listen string `yaml:"listen"`
	Token  string `yaml:"token"`
}
