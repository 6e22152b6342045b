package pipeline

import (
	"encoding/json"
	"slices"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/flow/proof"
	"github.com/openswarm/openswarm/pkg/task"
)

const stateVersion = 1

// state is all that the pipeline remembers. It is stored, so a field keeps its
// name and meaning, and a new one must work as its zero value.
type state struct {
	Version int `json:"version"`

	// Recipe stands for the commands that gave every result and problem of checks and tests.
	Recipe string `json:"recipe,omitempty"`
	// DraftedFor is a digest of the text on which the Draft last ran.
	DraftedFor string `json:"draftedFor,omitempty"`
	Draft      *draft `json:"draft,omitempty"`
	// Duplicates names the related work that the Draft has taken for the same, and that a person has been asked about.
	Duplicates []string `json:"duplicates,omitempty"`
	// Planned says that the Planner has had its say. Until then, BadPlans has its replies.
	Planned  bool      `json:"planned,omitempty"`
	BadPlans []badPlan `json:"badPlans,omitempty"`

	// Iteration and Failed count over the whole task.
	Iteration int  `json:"iteration,omitempty"`
	Failed    int  `json:"failed,omitempty"`
	Escalated bool `json:"escalated,omitempty"`
	// ProofSentBack says that the Worker has had its one more try at proving the fix.
	ProofSentBack bool `json:"proofSentBack,omitempty"`

	// Summary is the Worker's last account of the change, and Title its one line for it.
	Summary string `json:"summary,omitempty"`
	Title   string `json:"title,omitempty"`
	// LeftOut is what the Worker's last turn left in the worktree, but not in its snapshot.
	LeftOut flow.LeftOut `json:"leftOut,omitzero"`
	// Problems are the latest things that went wrong, oldest first.
	Problems []problem `json:"problems,omitempty"`
	// LastRun says why the previous run ended.
	LastRun   string     `json:"lastRun,omitempty"`
	Question  string     `json:"question,omitempty"`
	Exchanges []exchange `json:"exchanges,omitempty"`
	// Steered says that the Worker has yet to hear the last of Exchanges.
	Steered bool `json:"steered,omitempty"`

	Run runState `json:"run"`
}

// runState starts afresh with each run.
type runState struct {
	Failed int `json:"failed,omitempty"`
	// Trees are the trees that the Worker has handed in.
	Trees []string `json:"trees,omitempty"`
	// Repeats counts the problems in a row that had this Fingerprint.
	Fingerprint string `json:"fingerprint,omitempty"`
	Repeats     int    `json:"repeats,omitempty"`

	// Session is the Worker's conversation, where its runtime can continue one.
	Session string `json:"session,omitempty"`

	// LeftOutSentBack says that the Worker has had its one more turn to deal with files that were left out.
	LeftOutSentBack bool `json:"leftOutSentBack,omitempty"`
	// Replies are the Worker's answers to the comments of a repair.
	Replies []string `json:"replies,omitempty"`
	// Edits are the Worker's changes to the pull request of a repair.
	Edits flow.PullEdits `json:"edits,omitzero"`

	// RedBase says how the checks or tests that last failed also fail on the base, if they do.
	RedBase string `json:"redBase,omitempty"`

	Work candidate `json:"work"`
}

// candidate is the tree that is on its way through the gates.
type candidate struct {
	Tree string `json:"tree,omitempty"`
	// CleanMerge says that git alone made the tree, so that it needs no review.
	CleanMerge bool `json:"cleanMerge,omitempty"`

	// Noted is what the guards point out, a line for each finding.
	Noted string `json:"noted,omitempty"`
	// These test files and tests are as the guards found them.
	TestFiles     []string `json:"testFiles,omitempty"`
	GoneTestFiles []string `json:"goneTestFiles,omitempty"`
	NewTests      []string `json:"newTests,omitempty"`

	Review *verdict `json:"review,omitempty"`
	// NoChange is the Worker's reason why the base needs no change, and Objection its answer to a
	// Review that it has not followed. The Reviewer is to judge either.
	NoChange  string `json:"noChange,omitempty"`
	Objection string `json:"objection,omitempty"`
	// LargeDiff says that the Reviewer got the diff as a file, since it was too large for a prompt.
	LargeDiff bool `json:"largeDiff,omitempty"`
	// Unreadable says what was wrong with each reply that held no verdict.
	Unreadable []string `json:"unreadable,omitempty"`

	TestsPassed  bool `json:"testsPassed,omitempty"`
	ChecksPassed bool `json:"checksPassed,omitempty"`
	// These are what reports say of the formatters, the checks and the tests, once those have run.
	FormatLines []task.Check  `json:"formatLines,omitempty"`
	CheckLines  []task.Check  `json:"checkLines,omitempty"`
	TestLines   []task.Check  `json:"testLines,omitempty"`
	Proof       *proof.Result `json:"proof,omitempty"`

	Documented bool `json:"documented,omitempty"`
	// DocsUnreviewed says that Tree has edits by the Documenter, which came after the review.
	DocsUnreviewed bool `json:"docsUnreviewed,omitempty"`
	// DocsTree is Tree with the Documenter's changes, while they await the tests.
	DocsTree string `json:"docsTree,omitempty"`
}

// problem is why an iteration failed.
type problem struct {
	Iteration int         `json:"iteration"`
	Kind      problemKind `json:"kind"`
	// Headline is ours, and Detail is outside text.
	Headline string `json:"headline"`
	Detail   string `json:"detail,omitempty"`

	// cameBack says that the Worker has handed in this very tree before.
	cameBack bool
}

type problemKind string

const (
	problemReview    problemKind = "review"
	problemTests     problemKind = "tests"
	problemAgent     problemKind = "agent"
	problemNoChanges problemKind = "no_changes"
	problemRefused   problemKind = "refused"
	problemProof     problemKind = "proof"
	problemLeftOut   problemKind = "left_out"
	problemSameTree  problemKind = "same_tree"
)

// exchange is something that a person said about the task, asked or unasked.
type exchange struct {
	Question string `json:"question,omitempty"`
	Answer   string `json:"answer"`
	// Part is the title of the subtask to which this was said, if it was said to that subtask alone.
	Part string `json:"part,omitempty"`
}

func (s *state) decode(stored json.RawMessage) error {
	err := flow.ReadState(stored, stateVersion, s)
	s.Version = stateVersion
	return err
}

// forgetOtherRecipe drops the results and problems of checks and tests, if other commands gave them.
func (s *state) forgetOtherRecipe(recipe string) {
	if s.Recipe == recipe {
		return
	}
	s.Recipe = recipe
	before := len(s.Problems)
	s.Problems = slices.DeleteFunc(s.Problems, func(p problem) bool { return p.Kind == problemTests })
	if len(s.Problems) < before {
		s.Problems = slices.DeleteFunc(s.Problems, func(p problem) bool { return p.Kind == problemSameTree })
		s.LastRun, s.Run.Trees, s.Run.Session = "", nil, ""
	}
	work := &s.Run.Work
	s.Run.RedBase, work.Proof = "", nil
	work.ChecksPassed, work.TestsPassed, work.CheckLines, work.TestLines = false, false, nil, nil
}

// LastIterationsProblem returns what failed the iteration before this one, if anything did.
func (s *state) LastIterationsProblem() *problem {
	if n := len(s.Problems); n > 0 && s.Problems[n-1].Iteration == s.Iteration-1 {
		return &s.Problems[n-1]
	}
	return nil
}

// OnlyUnproven reports whether the last iteration's work was sound, but for its proof.
func (s *state) OnlyUnproven() bool {
	last := s.LastIterationsProblem()
	return last != nil && last.Kind == problemProof
}

// ProofAdvice is what the Worker is told in that case.
func (*state) ProofAdvice() string { return proof.Advice }

// OnlyLeftOut reports whether the last iteration came back unjudged, because of files that were left out.
func (s *state) OnlyLeftOut() bool {
	last := s.LastIterationsProblem()
	return last != nil && last.Kind == problemLeftOut
}

// ChangedNothing reports whether the last iteration left the base as it is, and gave no reason.
func (s *state) ChangedNothing() bool {
	last := s.LastIterationsProblem()
	return last != nil && last.Kind == problemNoChanges
}

// FailedTests reports whether the last iteration failed the tests, or the setup before them.
func (s *state) FailedTests() bool {
	last := s.LastIterationsProblem()
	return last != nil && last.Kind == problemTests
}

func (s *state) takeAnswer(answer string) {
	if answer != "" {
		s.Exchanges, s.Steered = append(s.Exchanges, exchange{Question: s.Question, Answer: answer}), true
		s.Question = ""
	}
}

func (s *state) takeSteering(steering []string) {
	for _, text := range steering {
		said := exchange{Answer: text} // perhaps again, after a run that was dropped
		s.Exchanges = append(slices.DeleteFunc(s.Exchanges, func(e exchange) bool { return e == said }), said)
		s.Steered = true
	}
}
