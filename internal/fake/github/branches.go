package fakegithub

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// forkRefs holds the branches of forks, which clients cannot see.
	forkRefs = "refs/forks"
	// countMoves is a git hook that makes a file grow with each change of a ref, so
	// that a REST call can tell that there was none without starting git.
	countMoves = "#!/bin/sh\nwhile read -r _; do :; done\nprintf . >>\"${0%/*}/../moves\"\n"
)

const personAddress = "person@example.com"

var personEnv = []string{
	"GIT_AUTHOR_NAME=Person", "GIT_AUTHOR_EMAIL=" + personAddress, "GIT_COMMITTER_NAME=Person", "GIT_COMMITTER_EMAIL=" + personAddress,
}

func (repo *Repository) movesPath() string { return filepath.Join(repo.Dir, "moves") }

func refOf(branch string) string {
	if owner, name, inFork := strings.Cut(branch, ":"); inFork {
		return forkRefs + "/" + owner + "/" + name
	}
	return "refs/heads/" + branch
}

// followRefs lets pull requests, CI and the webhook react to the branches that moved.
func (repo *Repository) followRefs() {
	moves, err := os.Stat(repo.movesPath())
	if err != nil || moves.Size() == repo.movesSeen {
		return
	}
	before := repo.heads
	repo.heads, repo.movesSeen = map[string]string{}, moves.Size()
	for line := range strings.Lines(repo.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", forkRefs)) {
		sha, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		if inFork, ok := strings.CutPrefix(ref, forkRefs+"/"); ok {
			ref = strings.Replace(inFork, "/", ":", 1)
		}
		repo.heads[strings.TrimPrefix(ref, "refs/heads/")] = sha
	}
	for _, p := range repo.pulls {
		p.follow()
	}
	for _, branch := range slices.Sorted(maps.Keys(repo.heads)) {
		if sha := repo.heads[branch]; before != nil && before[branch] != sha {
			if !strings.Contains(branch, ":") {
				repo.announce("push", payload{Ref: refOf(branch), After: sha})
			}
			repo.startCI(branch)
		}
	}
}

// Head returns the commit that branch is at, or nothing if there is no such branch.
func (repo *Repository) Head(branch string) string {
	repo.server.mu.Lock()
	defer repo.server.mu.Unlock()
	return repo.heads[branch]
}

// Push commits files, by path, on top of branch as a person, and returns the commit.
// A new branch starts from the default one. The branch owner:name is in a fork.
func (repo *Repository) Push(branch string, files map[string]string) (sha string) {
	return repo.push(personEnv, branch, files)
}

// PushAs is [Repository.Push] for a commit whose author has the given account.
func (repo *Repository) PushAs(login, branch string, files map[string]string) (sha string) {
	author := []string{"GIT_AUTHOR_NAME=" + login, "GIT_AUTHOR_EMAIL=" + login + noReplyDomain}
	return repo.push(slices.Concat(personEnv, author), branch, files)
}

func (repo *Repository) push(identity []string, branch string, files map[string]string) (sha string) {
	scratch, err := os.MkdirTemp(repo.server.root, "push")
	tree := filepath.Join(scratch, "tree")
	err = errors.Join(err, os.Mkdir(tree, 0o700))
	for path, content := range files {
		path = filepath.Join(tree, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	if err != nil {
		repo.server.t.Error(err)
		return ""
	}
	env := []string{"GIT_WORK_TREE=" + tree, "GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	repo.act(func() {
		parent := cmp.Or(repo.heads[branch], repo.heads[repo.defaultBranch])
		repo.gitWith(env, "read-tree", parent)
		repo.gitWith(env, "-C", tree, "add", "--force", "--ignore-removal", ".")
		sha = repo.commitAs(identity, branch, repo.gitWith(env, "write-tree"), "Change "+branch, "-p", parent)
	})
	return sha
}

// DeleteBranch removes a branch, which closes the pull requests from and into it.
func (repo *Repository) DeleteBranch(branch string) {
	repo.act(func() { repo.git("update-ref", "-d", refOf(branch)) })
}

// commit puts tree on branch. parentFlags are as git commit-tree takes them.
func (repo *Repository) commit(branch, tree, message string, parentFlags ...string) string {
	return repo.commitAs(personEnv, branch, tree, message, parentFlags...)
}

func (repo *Repository) commitAs(identity []string, branch, tree, message string, parentFlags ...string) string {
	sha := repo.gitWith(identity, append([]string{"commit-tree", tree, "-m", message}, parentFlags...)...)
	repo.git("update-ref", refOf(branch), sha, repo.heads[branch])
	return sha
}

// mergedTree returns what merging two commits gives, or nothing if they conflict.
func (repo *Repository) mergedTree(base, head string) string {
	tree, known := repo.merges[[2]string{base, head}]
	if !known {
		var err error
		tree, err = repo.server.git([]string{"GIT_DIR=" + repo.Dir}, "merge-tree", "--write-tree", base, head)
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
			repo.server.t.Error(err)
		}
		repo.merges[[2]string{base, head}] = tree
	}
	return tree
}

// Require makes the branch's protection require these checks, and no others.
func (repo *Repository) Require(branch string, checks ...string) {
	repo.act(func() { repo.protected[branch] = checks })
}

// RequireByRuleset is like [Repository.Require], for a ruleset.
func (repo *Repository) RequireByRuleset(branch string, checks ...string) {
	repo.act(func() { repo.ruled[branch] = checks })
}

func (repo *Repository) getBranch(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Name   string `json:"name"`
		Commit struct {
			SHA string `json:"sha"`
		} `json:"commit"`
		Protection struct {
			Checks struct {
				Enforcement string   `json:"enforcement_level"`
				Contexts    []string `json:"contexts"`
			} `json:"required_status_checks"`
		} `json:"protection"`
	}
	body.Name = r.PathValue("branch")
	if body.Commit.SHA = repo.heads[body.Name]; body.Commit.SHA == "" {
		reply(w, http.StatusNotFound, errorBody{Message: "Branch not found"})
		return
	}
	checks := &body.Protection.Checks
	checks.Enforcement, checks.Contexts = "off", []string{}
	if required := repo.protected[body.Name]; len(required) > 0 {
		checks.Enforcement, checks.Contexts = "everyone", required
	}
	reply(w, http.StatusOK, body)
}

func (repo *Repository) getCommit(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Author struct {
			Name  string `json:"name"`
			Email string `json:"email"`
		} `json:"author"`
	}
	body.Author.Name, body.Author.Email, _ = strings.Cut(repo.git("log", "-1", "--format=%an%n%ae", "--end-of-options", r.PathValue("sha")), "\n")
	reply(w, http.StatusOK, body)
}

func (repo *Repository) compare(w http.ResponseWriter, r *http.Request) {
	counts, err := repo.server.git([]string{"GIT_DIR=" + repo.Dir},
		"rev-list", "--left-right", "--count", "--end-of-options", r.PathValue("span"))
	if err != nil {
		notFound(w)
		return
	}
	behind, ahead, _ := strings.Cut(counts, "\t")
	status := map[[2]bool]string{
		{false, false}: "identical", {true, false}: "behind", {false, true}: "ahead", {true, true}: "diverged",
	}[[2]bool{behind != "0", ahead != "0"}]
	reply(w, http.StatusOK, nested[string]{"status": status})
}
