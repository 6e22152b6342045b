package pipeline

import (
	"encoding/json"
	"slices"

	"github.com/openswarm/openswarm/pkg/flow"
)

const stateVersion = 1

// state is all that the pipeline remembers. It is stored, so a field keeps its
// name and meaning, and a new one must work as its zero value.
type state struct {
	Version int `json:"version"`

	// SetUpFor is the base commit on which the setup command last ran.
	SetUpFor string `json:"setUpFor,omitempty"`
	// DraftedFor is a digest of the text on which the Draft last ran.
	DraftedFor string `json:"draftedFor,omitempty"`
	Draft      *draft `json:"draft,omitempty"`
	// Planned says that the Planner has had its say. Until then, BadPlans has its replies.
	Planned  bool      `json:"planned,omitempty"`
	BadPlans []badPlan `json:"badPlans,omitempty"`

	// Iteration and Failed count over the whole task.
	Iteration int  `json:"iteration,omitempty"`
	Failed    int  `json:"failed,omitempty"`
	Escalated bool `json:"escalated,omitempty"`
	// ProofSentBack says that the Worker has had its one more try at proving the fix.
	ProofSentBack bool `json:"proofSentBack,omitempty"`

	// Summary is the Worker's last account of the change.
	Summary string `json:"summary,omitempty"`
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
	// DetectedTest is used where the config has no test command. One from the config
	// is never stored: it may hold a secret, which storing would redact.
	DetectedTest string `json:"detectedTest,omitempty"`
	Failed       int    `json:"failed,omitempty"`
	// Trees are those that the Worker has handed in.
	Trees []string `json:"trees,omitempty"`
	// Repeats counts the problems in a row that had this Fingerprint.
	Fingerprint string `json:"fingerprint,omitempty"`
	Repeats     int    `json:"repeats,omitempty"`

	// Session is the Worker's conversation, where its runtime can continue one.
	Session string `json:"session,omitempty"`

	// SetupOwed says that the setup has failed on a repair or on the work of subtasks, and must pass before the tests.
	SetupOwed bool `json:"setupOwed,omitempty"`
	// Replies are the Worker's to the comments of a repair.
	Replies []string `json:"replies,omitempty"`

	BaseTested bool `json:"baseTested,omitempty"`
	// RedBase is an excerpt of the tests' output on the base, if they fail there.
	RedBase string `json:"redBase,omitempty"`

	Work candidate `json:"work"`
}

// candidate is the tree that is on its way through the gates.
type candidate struct {
	Tree string `json:"tree,omitempty"`
	// CleanMerge says that git alone made it, so that it needs no review.
	CleanMerge bool `json:"cleanMerge,omitempty"`

	// Noted is what the guards point out, a line for each finding.
	Noted string `json:"noted,omitempty"`
	// These are as the guards found them.
	TestFiles     []string `json:"testFiles,omitempty"`
	GoneTestFiles []string `json:"goneTestFiles,omitempty"`
	NewTests      []string `json:"newTests,omitempty"`

	Review *verdict `json:"review,omitempty"`
	// Unreadable says what was wrong with each reply that held no verdict.
	Unreadable []string `json:"unreadable,omitempty"`

	TestsPassed bool `json:"testsPassed,omitempty"`
	// TestFailure is set if the tests ran and failed.
	TestFailure *problem `json:"testFailure,omitempty"`
	Proof       *proof   `json:"proof,omitempty"`

	Documented bool `json:"documented,omitempty"`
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
	problemSameTree  problemKind = "same_tree"
)

// exchange is something that a person said about the task, asked or unasked.
type exchange struct {
	Question string `json:"question,omitempty"`
	Answer   string `json:"answer"`
	// Part is the title of the subtask of which alone it was said.
	Part string `json:"part,omitempty"`
}

func (s *state) decode(stored json.RawMessage) error {
	err := flow.ReadState(stored, stateVersion, s)
	s.Version = stateVersion
	return err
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

func (s *state) takeAnswer(answer string) {
	if answer != "" {
		s.Exchanges, s.Steered = append(s.Exchanges, exchange{Question: s.Question, Answer: answer}), true
	}
}

func (s *state) takeSteering(steering []string) {
	for _, text := range steering {
		said := exchange{Answer: text} // perhaps again, after a run that was dropped
		s.Exchanges, s.Steered = append(slices.DeleteFunc(s.Exchanges, func(e exchange) bool { return e == said }), said), true
	}
}
