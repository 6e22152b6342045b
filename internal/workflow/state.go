package workflow

import (
	"encoding/json"
	"slices"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workflow/gh"
	"github.com/openswarm/openswarm/internal/workflow/stepenv"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/flow/proof"
	"github.com/openswarm/openswarm/pkg/task"
)

const stateVersion = 1

// state lasts over a task's runs. Its fields are stored, so they keep their meaning.
type state struct {
	Version int `json:"version"`
	position
	// Steps has an entry for each step of the definition.
	Steps   []standing `json:"steps"`
	Stories []story    `json:"stories,omitempty"`
	// Planned says that a step has given stories, or has said twice that there are none.
	Planned bool `json:"planned,omitempty"`
	// Story is the id of the latest story that was begun.
	Story string `json:"story,omitempty"`

	// Outputs has the keys of each step that has given output, the latest last.
	// Result is the text of the latest output.
	Outputs []keysOf `json:"outputs,omitempty"`
	Result  string   `json:"result,omitempty"`
	// Guidance is what people have said. Steered says that some of it has yet to reach a step that can act on it.
	Guidance []string `json:"guidance,omitempty"`
	Steered  bool     `json:"steered,omitempty"`

	work
	gates
}

// position is what is to be done next.
type position struct {
	// At is the index of a step, or the number of steps once only the gates are left.
	At int `json:"at"`
	// Verifying says that the loop at that place has its verifier to run, and Rechecking
	// that the step runs again as the gate.
	Verifying  bool `json:"verifying,omitempty"`
	Rechecking bool `json:"rechecking,omitempty"`
	// Asked says that a person has been asked for approval, and Approved lists the steps that are approved.
	Asked    bool     `json:"asked,omitempty"`
	Approved []string `json:"approved,omitempty"`
	// Flaw is why the step's last attempt did not count, and Question what it asked a person.
	Flaw     string `json:"flaw,omitempty"`
	Question string `json:"question,omitempty"`
	// SawNoStories says that the step has once given an empty list.
	SawNoStories bool `json:"sawNoStories,omitempty"`
	// Stopped says that the step ran out of retries.
	Stopped bool `json:"stopped,omitempty"`

	Redo redo `json:"redo,omitzero"`
}

// redo is work that was sent back.
type redo struct {
	// From is the place of the step that the work went back to, and Until is the place from which it was sent.
	From  int `json:"from"`
	Until int `json:"until"`
	// Feedback says why the work was sent back. It is empty once the sender has passed the work.
	Feedback string `json:"feedback"`
	// Repair, if set, is the title of a story for the next loop that has none left.
	Repair string `json:"repair,omitempty"`
	// ByCommands says that the checks or tests sent the work back.
	ByCommands bool `json:"byCommands,omitempty"`
}

// tally counts against a step's max_retries.
type tally struct {
	Failures   int `json:"failures,omitempty"`
	Rejections int `json:"rejections,omitempty"`
}

// standing is how far a step has come.
type standing struct {
	ID     string `json:"id"`
	Agent  string `json:"agent,omitempty"`
	IsLoop bool   `json:"isLoop,omitempty"`
	// Verifies is the id of the loop whose stories the step verifies, if any.
	Verifies string `json:"verifies,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	tally
}

type keysOf struct {
	Step string                `json:"step"`
	Keys []definition.Variable `json:"keys"`
}

// work is what the steps have made.
type work struct {
	// BaseTree is what the Commits start from.
	BaseTree string   `json:"baseTree,omitempty"`
	Commits  []commit `json:"commits,omitempty"`
	// Editor is the step that last changed a file.
	Editor string `json:"editor,omitempty"`
	// LeftOut is what the last step that edits has left in the worktree, but not in its snapshot.
	// LeftOutSentBack says that a step has had its one more attempt to deal with that.
	LeftOut         flow.LeftOut `json:"leftOut,omitzero"`
	LeftOutSentBack bool         `json:"leftOutSentBack,omitempty"`

	Branch      string         `json:"branch,omitempty"`
	Notes       []stepenv.Note `json:"notes,omitempty"`
	Pull        gh.Pull        `json:"pull,omitzero"`
	Unpublished []string       `json:"unpublished,omitempty"`
}

type commit struct {
	flow.Commit
	// Of names the commit's step and story, whose next attempt amends the commit.
	Of string `json:"of"`
}

// gates records how the work stands with each gate.
type gates struct {
	// Recipe stands for the commands that gave the results of checks and tests.
	Recipe string `json:"recipe,omitempty"`
	// Verified is the tree that last passed the step that verifies, Checked the one that last passed the checks,
	// and Tested the one that last passed the checks and the tests.
	Verified string `json:"verified,omitempty"`
	Checked  string `json:"checked,omitempty"`
	Tested   string `json:"tested,omitempty"`
	// Proof is the last proof of a bug fix, which was of ProofTree.
	// ProofSentBack says that the editor has had its one more try at proving the fix.
	Proof         *proof.Result `json:"proof,omitempty"`
	ProofTree     string        `json:"proofTree,omitempty"`
	ProofSentBack bool          `json:"proofSentBack,omitempty"`
	// These are what reports say of the last run of the formatters, the checks and the tests.
	FormatLines []task.Check `json:"formatLines,omitempty"`
	CheckLines  []task.Check `json:"checkLines,omitempty"`
	TestLines   []task.Check `json:"testLines,omitempty"`
	// Returns counts how often the tests and guards have sent the work back.
	Returns int `json:"returns,omitempty"`
}

func (s *state) decode(stored json.RawMessage) error {
	err := flow.ReadState(stored, stateVersion, s)
	s.Version = stateVersion
	return err
}

// forgetRecipe switches to a new recipe, and drops the results of the old recipe's commands.
func (s *state) forgetRecipe(recipe string) {
	s.Recipe, s.Checked, s.Tested = recipe, "", ""
	s.CheckLines, s.TestLines, s.Proof = nil, nil, nil
	if s.Redo.ByCommands {
		s.Redo.Feedback = "The project's commands have been corrected since they failed. " +
			"Change only what the task still needs."
	}
}

// forgive gives every step and story its retries anew. A run goes on after that only by a person's act.
func (s *state) forgive() {
	s.Returns = 0
	for i := range s.Steps {
		s.Steps[i].tally = tally{}
	}
	for i := range s.Stories {
		s.Stories[i].tally = tally{}
	}
}

// pending returns the first story that is not done, or nil.
func (s *state) pending() *story {
	if i := slices.IndexFunc(s.Stories, func(s story) bool { return !s.Done }); i >= 0 {
		return &s.Stories[i]
	}
	return nil
}

// keep stores the keys of a step's output. The step's earlier keys stay, except for its earlier complaints.
func (s *state) keep(step string, out output) {
	kept := keysOf{Step: step}
	if i := slices.IndexFunc(s.Outputs, func(k keysOf) bool { return k.Step == step }); i >= 0 {
		kept.Keys = slices.DeleteFunc(s.Outputs[i].Keys, func(old definition.Variable) bool {
			return slices.Contains(complaintKeys, old.Name) || len(out.values(old.Name)) > 0
		})
		s.Outputs = slices.Delete(s.Outputs, i, i+1)
	}
	kept.Keys = append(kept.Keys, out.variables()...)
	kept.Keys = kept.Keys[max(len(kept.Keys)-maxKeys, 0):]
	s.Outputs = append(s.Outputs, kept)
}

// said returns the latest value of a key, from any step.
func (s *state) said(key string) string {
	for _, of := range slices.Backward(s.Outputs) {
		if value := (output{keys: of.Keys}).value(key); value != "" {
			return value
		}
	}
	return ""
}

// tree returns the work as of its last commit.
func (w *work) tree() string {
	if len(w.Commits) == 0 {
		return w.BaseTree
	}
	return w.Commits[len(w.Commits)-1].Tree
}

// add commits a tree, if that changes anything, and reports whether it does.
func (w *work) add(c commit) bool {
	if c.Tree == w.tree() {
		return false
	}
	if last := len(w.Commits) - 1; last >= 0 && w.Commits[last].Of == c.Of {
		c.Subject, w.Commits = w.Commits[last].Subject, w.Commits[:last]
	}
	if c.Tree != w.tree() {
		w.Commits = append(w.Commits, c)
	}
	return true
}

func (w *work) history() (commits []flow.Commit) {
	for _, c := range w.Commits {
		commits = append(commits, c.Commit)
	}
	return commits
}
