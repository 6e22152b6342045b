package config

import (
	"cmp"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/openswarm/openswarm/internal/userfile"
)

// Arm is one way to do the cases of an eval. The zero value is the project as it is configured.
type Arm struct {
	Name string `json:"name"`
	// Bare is one call of the Worker with only the case's text, and no gate.
	Bare      bool  `json:"bare,omitempty"`
	NoLessons bool  `json:"noLessons,omitempty"`
	Roles     Roles `json:"roles,omitzero"`
}

// UsualArms returns the arms that need no file.
func UsualArms() []Arm { return []Arm{{Name: "bare", Bare: true}, {Name: "pipeline"}} }

// armFile is an arm as it is written. Like a config, it may have its roles at the top.
type armFile struct {
	Name    string `yaml:"name"`
	Bare    bool   `yaml:"bare"`
	Lessons *bool  `yaml:"lessons"`
	Adapter string `yaml:"adapter"`
	InBlock Roles  `yaml:"roles"`
	Roles
}

// ReadArm reads the file of an arm. Its error is an [*Error].
func (c *Config) ReadArm(path string) (Arm, error) {
	text, err := userfile.ReadFile(path)
	if err != nil {
		return Arm{}, &Error{Problems: []string{err.Error() + "; an arm is a file, or bare or pipeline"}}
	}
	document, err := userfile.ParseYAML(text)
	if err != nil {
		return Arm{}, &Error{Path: path, Problems: []string{err.Error()}}
	}
	const key = "arm"
	scratch := *c
	r := &reader{cfg: &scratch, dir: filepath.Dir(path), lines: map[string]int{}}
	var file armFile
	if document != nil {
		r.read(document, reflect.ValueOf(&file).Elem(), key)
	}
	roles, rolesKey := file.Roles, key
	if !reflect.ValueOf(file.InBlock).IsZero() {
		roles, rolesKey = file.InBlock, key+".roles"
		if !reflect.ValueOf(file.Roles).IsZero() {
			r.fail(rolesKey, "some roles are in this block and some at the top; keep them in one place")
		}
	}
	for _, role := range []*Role{&roles.Draft, &roles.Planner, &roles.Worker, &roles.Reviewer, &roles.Documenter} {
		role.Adapter = cmp.Or(role.Adapter, file.Adapter)
	}
	if len(r.problems) == 0 {
		r.validateRoles(rolesKey, roles)
	}
	if len(r.problems) > 0 {
		return Arm{}, &Error{Path: path, Problems: r.problems}
	}
	name := cmp.Or(strings.TrimSpace(file.Name), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return Arm{Name: name, Bare: file.Bare, NoLessons: file.Lessons != nil && !*file.Lessons, Roles: roles}, nil
}
