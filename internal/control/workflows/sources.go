package workflows

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/kind/workflow"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// antfarmFolder, in the user's home, is where Antfarm's users keep their workflows.
const antfarmFolder = ".openclaw/workspace/antfarm/workflows"

var (
	gitAddress = lazyregexp.New(`^(\w[\w+.-]*://|[\w.-]+@[\w.-]+:)`)
	userInURL  = lazyregexp.New(`^(https?://)[^/]*@`)
)

// WorkflowReport is what a person should know of a workflow before they run it.
type WorkflowReport struct {
	Workflow
	Warnings []definition.Remark `json:"warnings"`
	// Outside has the files that the workflow takes from outside its folder.
	// Commands has the commands that its steps run.
	Outside  []string `json:"outside"`
	Commands []string `json:"commands"`
	// NotifyHost is where the workflow's events go, if anywhere.
	NotifyHost string `json:"notifyHost,omitempty"`
}

func reportOn(loaded definition.Loaded, source string) WorkflowReport {
	report := WorkflowReport{
		Workflow: describeWorkflow(loaded.Workflow, source),
		Warnings: append([]definition.Remark{}, loaded.Warnings...), Outside: append([]string{}, loaded.Outside...),
		Commands: []string{},
	}
	for _, step := range loaded.Steps {
		if step.Run != "" {
			report.Commands = append(report.Commands, step.Run)
		}
	}
	if address, err := url.Parse(strings.Split(loaded.NotifyURL, "#")[0]); err == nil {
		report.NotifyHost = address.Host
	}
	return report
}

func workflowFolder(cfg *config.Config, dir string) definition.Folder {
	return definition.Folder{Dir: dir, UserHome: cfg.Env["HOME"], Adapters: cfg.AdapterNames()}
}

// ValidateWorkflow reads the workflow in a folder. If the workflow cannot be used, the error is a [*definition.Error].
func ValidateWorkflow(cfg *config.Config, dir string) (WorkflowReport, error) {
	loaded, err := workflowFolder(cfg, dir).Load()
	if err != nil {
		return WorkflowReport{}, err
	}
	return reportOn(loaded, dir), nil
}

// InstallWorkflow stores a workflow with all of its files, or nothing. from is a name, a folder,
// or a git address, which may end in #NAME. A shipped workflow's name restores the shipped workflow.
func (s Service) InstallWorkflow(ctx context.Context, from string) (WorkflowReport, error) {
	load := s.loadFromFolder
	switch {
	case definition.IsShipped(from):
		loaded, err := definition.Shipped(from)
		if err != nil {
			return WorkflowReport{}, err
		}
		return reportOn(loaded, sourceShipped), workflow.Uninstall(ctx, s.core.Engine(), []string{from}, true)
	case gitAddress().MatchString(from):
		load = s.loadFromGit
	}
	loaded, source, err := load(ctx, from)
	if err != nil {
		return WorkflowReport{}, err
	}
	return reportOn(loaded, source), workflow.Install(ctx, s.core.Engine(), loaded.Workflow, source)
}

func (s Service) loadFromFolder(_ context.Context, from string) (loaded definition.Loaded, source string, err error) {
	folder := workflowFolder(s.core.Config(), from)
	if _, err := os.Stat(from); err != nil && definition.CheckID(from) == nil {
		folder.Dir = filepath.Join(folder.UserHome, antfarmFolder, from)
		if _, err := os.Stat(folder.Dir); err != nil {
			return loaded, "", control.Invalid("there is no folder %s, here or in ~/%s, "+
				"and no such workflow is shipped; name a folder or a git address", from, antfarmFolder)
		}
	}
	loaded, err = folder.Load()
	source, absErr := filepath.Abs(folder.Dir)
	return loaded, source, errors.Join(err, absErr)
}

func (s Service) loadFromGit(ctx context.Context, from string) (loaded definition.Loaded, source string, err error) {
	address, name, _ := strings.Cut(from, "#")
	clone, err := os.MkdirTemp(s.core.Home(), "workflow-")
	if err != nil {
		return loaded, "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(clone)) }()
	commit, err := s.core.Workspaces().Git.Export(ctx, address, "", clone)
	address = userInURL().ReplaceAllString(address, "$1")
	if err != nil {
		return loaded, "", control.Refuse("cannot fetch %s; check the address, and that git can reach it: %v", address,
			err)
	}
	dir, err := definition.Find(clone, name)
	if err != nil {
		return loaded, "", control.Invalid("%v", err)
	}
	folder := workflowFolder(s.core.Config(), dir)
	folder.Repository = clone
	loaded, err = folder.Load()
	return loaded, fmt.Sprintf("%s at %.12s", address, commit), err
}
