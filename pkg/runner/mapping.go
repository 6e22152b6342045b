package runner

import (
	"slices"
	"strings"
)

// projectIndex maps candidates to projects. Names match whole, in any letter case.
type projectIndex struct {
	all                      []Project
	byPath                   map[string]*Project
	byName, byTrackerProject map[string][]*Project
}

func indexProjects(projects []Project) projectIndex {
	index := projectIndex{
		all: projects, byPath: map[string]*Project{},
		byName: map[string][]*Project{}, byTrackerProject: map[string][]*Project{},
	}
	for i := range projects {
		project := &projects[i]
		index.byPath[project.Path] = project
		index.byName[fold(project.Name)] = append(index.byName[fold(project.Name)], project)
		if named := fold(project.TrackerProject); named != "" {
			index.byTrackerProject[named] = append(index.byTrackerProject[named], project)
		}
	}
	return index
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// find returns the candidate's project or, if it has none, says why.
func (x projectIndex) find(c *Candidate) (project *Project, unmapped string) {
	if c.Path != "" {
		if project := x.byPath[c.Path]; project != nil {
			return project, ""
		}
		return nil, c.Path + " is not an allowed project. Add it to the config's projects."
	}

	if c.Repository != "" {
		return nil, "Its repository " + c.Repository + " is not the origin of an allowed project. " +
			"Add a checkout of it to the config's projects."
	}

	named := fold(c.TrackerProject)
	mapped := x.byTrackerProject[named]
	if len(mapped) == 1 {
		return mapped[0], ""
	}
	switch names := labelled(c.Labels, repoLabelPrefix); {
	case len(names) > 1:
		return nil, "It has more than one repo: label. Keep one."
	case len(names) == 1:
		return x.named(names[0], "Its label repo:"+names[0]+" names no allowed repository. "+
			"Correct the label, or add the repository to autonomous.allowedProjects.")
	case len(mapped) > 1:
		return nil, "Several projects have the linearProject " + c.TrackerProject + ". " +
			"Choose one with a repo:NAME label."
	case named != "":
		return x.named(named, "Its "+c.SourceTitle+" project "+c.TrackerProject+" maps to no allowed repository. "+
			"Set linearProject on a project, or add a repo:NAME label.")
	case len(x.all) == 1:
		return &x.all[0], ""
	case len(x.all) == 0:
		return nil, "No project is allowed. Add a repository to autonomous.allowedProjects."
	}
	return nil, "It has no " + c.SourceTitle + " project, and several repositories are allowed. " +
		"Choose one with a repo:NAME label."
}

func (x projectIndex) named(name, missing string) (project *Project, unmapped string) {
	switch matches := x.byName[name]; len(matches) {
	case 0:
		return nil, missing
	case 1:
		return matches[0], ""
	}
	return nil, "Several allowed repositories are called " + name + ". Give each its own name under projects."
}

// labelled returns what follows the prefix, in each label that has it, without repeats.
func labelled(labels []string, prefix string) []string {
	var names []string
	for _, label := range labels {
		if name, ok := strings.CutPrefix(fold(label), prefix); ok {
			names = append(names, strings.TrimSpace(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
