package codehosttest

import (
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
)

// merge polls, since no host signals that it has worked out whether a pull request can be merged.
func (f fixture) merge(number int, head string) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err := f.repo.Merge(f.t.Context(), codehost.MergeRequest{Number: number, Head: head})
		if !codehost.IsKind(err, codehost.Outage) || time.Now().After(deadline) {
			return err
		}
	}
}

func (f fixture) isAncestor(ancestor, commit string) bool {
	f.t.Helper()
	is, err := f.repo.IsAncestor(f.t.Context(), ancestor, commit)
	f.check(err)
	return is
}

func testOnlyTheExpectedHeadIsMerged(f fixture) {
	ctx := f.t.Context()
	first := f.open("fix")
	equal(f, "whether it was opened lately", time.Since(first.CreatedAt).Abs() < time.Hour, true)
	f.RequireApproval()
	f.wantError("without the approval that a rule requires", f.merge(first.Number, first.HeadSHA), codehost.Refused)

	f.Review(f.Writer, first.Number, codehost.Approved, "")
	comments, err := f.repo.Comments(ctx, first.Number)
	f.check(err)
	equal(f, "the approved head", codehost.Verdicts(comments, codehost.Approved)[0].Commit, first.HeadSHA)
	second := f.Push("fix", map[string]string{"b.txt": "new\n"})
	f.wantError("with a head that has moved", f.merge(first.Number, first.HeadSHA), codehost.Refused)
	equal(f, "its state after two refusals", f.pull(first.Number).State, codehost.PullOpen)

	rules, err := f.repo.MergeRules(ctx, first.Number)
	f.check(err)
	equal(f, "its rules", rules, codehost.MergeRules{})
	f.check(f.merge(first.Number, second))
	merged := f.pull(first.Number)
	main, err := f.repo.Branch(ctx, "main")
	f.check(err)
	equal(f, "the merge", []any{merged.State, merged.MergeCommit}, []any{codehost.PullMerged, main.SHA})
	f.wantError("a second merge", f.merge(first.Number, second), codehost.Refused)
}

func testAStackIsRetargeted(f fixture) {
	ctx := f.t.Context()
	lower := f.open("lower")
	head := f.Push("upper", map[string]string{"b.txt": "new\n", "docs/c.txt": "new\n"})
	url, err := f.repo.Open(ctx, codehost.PullRequest{Head: "upper", Base: "lower", Title: "Title"})
	f.check(err)
	_, number, _ := f.hosts.ParsePullURL(url)
	for range 2 {
		f.check(f.repo.EditPull(ctx, number, codehost.PullEdit{Base: "main"}))
	}
	upper := f.pull(number)
	equal(f, "its base and title", []string{upper.Base, upper.Title}, []string{"main", "Title"})
	paths, err := f.repo.PullFiles(ctx, number)
	f.check(err)
	equal(f, "its files", slices.Sorted(slices.Values(paths)), []string{"b.txt", "docs/c.txt"})

	main, err := f.repo.Branch(ctx, "main")
	f.check(err)
	equal(f, "whether its head has main, itself and the other branch, and whether main has it",
		[]bool{f.isAncestor(main.SHA, head), f.isAncestor(head, head), f.isAncestor(lower.HeadSHA, head), f.isAncestor(head, main.SHA)},
		[]bool{true, true, false, false})
}

func testCommitsAreListedAfterTheEnd(f fixture) {
	ctx := f.t.Context()
	for branch, end := range map[string]func(int){"merged": f.Merge, "closed": f.Close} {
		first := f.Push(branch, map[string]string{branch + ".txt": "one\n"})
		url, err := f.repo.Open(ctx, codehost.PullRequest{Head: branch, Base: "main", Title: "Title"})
		f.check(err)
		_, number, _ := f.hosts.ParsePullURL(url)
		second := f.Push(branch, map[string]string{branch + ".txt": "two\n"})
		f.awaitListed(number, second)
		f.Push("main", map[string]string{"beside-" + branch: "new\n"})
		end(number)
		f.DeleteBranch(branch)

		commits, err := f.repo.PullCommits(ctx, number)
		f.check(err)
		var listed []string
		for _, commit := range commits {
			listed = append(listed, commit.SHA)
			writes, err := f.repo.CanWrite(ctx, commit.Author)
			f.check(err)
			equal(f, "whether it is by a writer, by a bot, a merge, and recent",
				[]bool{writes, commit.Bot, commit.IsMerge, time.Since(commit.CommittedAt).Abs() < time.Hour},
				[]bool{true, false, false, true})
		}
		equal(f, "the commits of the "+branch+" one", listed, []string{first, second})
	}
	_, err := f.repo.PullCommits(ctx, 99)
	f.wantError("the commits of no pull request", err, codehost.NotFound)
}

// awaitListed polls, since no host signals that a push has reached its pull request.
func (f fixture) awaitListed(number int, sha string) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		commits, err := f.repo.PullCommits(f.t.Context(), number)
		f.check(err)
		if slices.ContainsFunc(commits, func(commit codehost.Commit) bool { return commit.SHA == sha }) {
			return
		}
	}
}
