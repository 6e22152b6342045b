package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxNamedTests bounds the failing tests that a proof names.
const maxNamedTests = 5

// proof is what came of running a change's tests without the rest of it.
type proof struct {
	Shown  bool   `json:"shown,omitempty"`
	Detail string `json:"detail"`
	// Mendable says that the Worker could do better with other tests,
	// and Hollow says that its tests passed without the fix.
	Mendable bool `json:"mendable,omitempty"`
	Hollow   bool `json:"hollow,omitempty"`
	// Asked says that a person has been asked whether to go on without proof.
	Asked bool `json:"asked,omitempty"`
	// Settled says that the run has moved on past the proof.
	Settled bool `json:"settled,omitempty"`
}

func (s *step) needsProof() bool {
	return s.Prove && s.run.Repair == nil && s.state.Run.Work.Tree != s.run.BaseTree && s.isBugFix()
}

func (s *step) isBugFix() bool {
	if draft := s.state.Draft; draft != nil && draft.BugFix != nil {
		return *draft.BugFix
	}
	return flow.SoundsLikeBug(s.run.Text.Title)
}

// settleProof reports whether the proof stage can be skipped, because nothing has to be run or asked.
func (s *step) settleProof() (settled bool) {
	work := &s.state.Run.Work
	if work.Proof == nil {
		work.Proof = s.proofWithoutTests()
	}
	return work.Proof != nil && (work.Proof.Settled || !s.RequireProof && !s.sendsBack(work.Proof))
}

func (s *step) proofWithoutTests() *proof {
	switch {
	case s.run.Tests.WhyNot() != "":
		return &proof{Detail: "the change is " + s.run.Tests.WhyNot()}
	case len(s.state.Run.Work.TestFiles) == len(s.state.Run.Work.GoneTestFiles):
		return &proof{Detail: "the change adds or changes no file of the tests", Mendable: true}
	}
	return nil
}

func (s *step) sendsBack(p *proof) bool {
	return !s.state.ProofSentBack && (p.Hollow || s.RequireProof && p.Mendable)
}

func (s *step) prove(ctx context.Context) (_ flow.Outcome, err error) {
	work := &s.state.Run.Work
	if work.Proof == nil {
		work.Proof, err = s.runProof(ctx)
		if err != nil {
			return flow.Outcome{}, err
		}
	}
	p := work.Proof
	switch {
	case s.sendsBack(p):
		// The work has passed its gates, so this is no failed iteration, and the same files may come back.
		s.state.ProofSentBack = true
		s.state.Run.Trees = slices.DeleteFunc(s.state.Run.Trees, func(tree string) bool { return tree == work.Tree })
		s.remember(problem{Kind: problemProof, Headline: "the fix was not proved: " + p.Detail})
		return next(stageWorker, p.String()), nil
	case s.RequireProof && !p.Shown && !p.Asked:
		p.Asked = true
		return flow.Outcome{Kind: flow.Ask, Stage: stageProof, Summary: p.String(), Reason: task.Reason{
			Code: task.ReasonNoProof, Text: "The project requires proof of a bug fix, and that " + p.String() + ".",
		}}, nil
	}
	p.Settled = true
	return next(s.nextStage(), p.String()), nil
}

func (s *step) runProof(ctx context.Context) (*proof, error) {
	work := s.state.Run.Work
	testsAlone, err := s.run.Graft(ctx, work.Tree, work.TestFiles)
	if err != nil || testsAlone == work.Tree {
		return &proof{Detail: "the change has nothing but tests"}, err
	}
	result, err := s.run.RunTests(ctx, testsAlone, work.TestFiles)
	if err != nil || result.Failure == "" {
		return &proof{Detail: "its tests also pass without the rest of the change", Mendable: true, Hollow: true}, err
	}
	if result.InSetup {
		return &proof{Detail: "the setup fails without the rest of the change, so the tests could not run"}, nil
	}
	tests, testsErr := s.run.Diff(ctx, s.run.BaseTree, testsAlone)
	fix, fixErr := s.run.Diff(ctx, testsAlone, work.Tree)
	if err := errors.Join(testsErr, fixErr); err != nil {
		return nil, err
	}
	withoutFix := trial{output: flow.Excerpt(result.Output, math.MaxInt), testsPatch: tests.Patch, fixPatch: fix.Patch}
	if failed := withoutFix.failedAmong(work.NewTests); len(failed) > 0 {
		failed = failed[:min(len(failed), maxNamedTests)]
		for i, name := range failed {
			failed[i] = firstLine(name)
		}
		return &proof{Shown: true, Detail: strings.Join(failed, ", ")}, nil
	}
	if withoutFix.lacksCode() {
		return &proof{
			Detail:   "its tests do not build or run without code that the change adds, which says nothing of the bug",
			Mendable: true,
		}, nil
	}
	return s.proofByCommand(ctx, result.Script)
}

// proofByCommand judges a failed test command whose output names no new test.
// The failure counts as proof only if nothing else explains it.
func (s *step) proofByCommand(ctx context.Context, command string) (*proof, error) {
	work := s.state.Run.Work
	onBase, err := s.run.RunTests(ctx, s.run.BaseTree, work.TestFiles)
	if err != nil || onBase.Failure != "" {
		return &proof{Detail: "the tests fail on the base even without the new ones"}, err
	}
	if len(work.GoneTestFiles) > 0 {
		without, err := s.run.Graft(ctx, work.Tree, work.GoneTestFiles)
		if err != nil {
			return nil, err
		}
		if result, err := s.run.RunTests(ctx, without, work.TestFiles); err != nil || result.Failure != "" {
			return &proof{Detail: "the base's tests fail for want of the test files that the change moves or deletes"}, err
		}
	}
	return &proof{Shown: true, Detail: fmt.Sprintf("`%s`, with the change's tests on the base", command)}, nil
}

func (p *proof) String() string {
	if p.Shown {
		return "fails before, passes after: " + p.Detail
	}
	return "could not be shown: " + p.Detail
}
