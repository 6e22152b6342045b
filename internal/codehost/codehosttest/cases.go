package codehosttest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/marker"
)

func testNamesAndAccess(f fixture) {
	ctx, name := f.t.Context(), f.repo.FullName()
	equal(f, "the token", f.repo.Token(), f.Token)
	equal(f, "the owner of the name", f.hosts.Of(strings.ToUpper(name)), f.repo.Info())
	_, found := f.hosts.Repo("https://elsewhere.example/acme/app.git", "/srv/acme/app")
	equal(f, "a remote elsewhere", found, false)
	stored, err := f.hosts.Named(strings.ToLower(name))
	f.check(err)
	f.check(stored.CheckAccess(ctx))

	for _, login := range []string{f.Writer, f.Reader, f.Outsider, "nobody", ""} {
		got, err := f.repo.CanWrite(ctx, login)
		f.check(err)
		equal(f, "whether "+login+" can write", got, login == f.Writer)
	}

	_, err = codehost.Hosts{f.Open("")}.Named(name)
	f.wantError("without a token", err, codehost.BadCredentials)
	refused, _ := f.Open("wrong").Repo(name)
	f.wantError("with a wrong token", refused.CheckAccess(ctx), codehost.BadCredentials)

	hidden, err := f.hosts.Named(name + "-hidden")
	f.check(err)
	_, err = hidden.Open(ctx, codehost.PullRequest{Head: "fix", Base: "main", Title: "Title"})
	f.wantError("opening in a hidden repository", err, codehost.BadCredentials)
	_, err = f.repo.Branch(ctx, "gone")
	f.wantError("a missing branch", err, codehost.NotFound)
	_, err = f.repo.Pull(ctx, 99)
	f.wantError("a missing pull request", err, codehost.NotFound)
}

func testOpenIsSafeToRepeat(f fixture) {
	ctx := f.t.Context()
	sha := f.Push("swarm/fix", map[string]string{"a.txt": "one\n"})
	request := codehost.PullRequest{
		Head: "swarm/fix", Base: "main", Title: `Fix "it" 修正`,
		Body: strings.Repeat("é", 2*marker.MaxBodyRunes), Marker: "id",
	}
	url, err := f.repo.Open(ctx, request)
	f.check(err)
	other := f.open("other")
	again, err := f.repo.Open(ctx, request)
	f.check(err)
	equal(f, "the address of a repeat", again, url)

	name, number, _ := f.hosts.ParsePullURL(url + "/files")
	equal(f, "the repository in its address", name, f.repo.FullName())
	pull := f.pull(number)
	equal(f, "whether it has its marker", pull.HasMarker("id"), true)
	equal(f, "the pull request",
		[]any{pull.URL, pull.Title, pull.State, pull.Head, pull.HeadSHA, pull.Base, pull.Fork, pull.Draft},
		[]any{url, request.Title, codehost.PullOpen, request.Head, sha, "main", false, false})
	open, err := f.repo.OpenPulls(ctx)
	f.check(err)
	equal(f, "the open pull requests", numbers(open), []int{number, other.Number})

	_, err = f.repo.Open(ctx, codehost.PullRequest{Head: "gone", Base: "main", Title: "Title"})
	f.wantError("opening from a missing branch", err, codehost.Refused)
}

func testEditsAreSafeToRepeat(f fixture) {
	ctx := f.t.Context()
	f.Push("fix", map[string]string{"a.txt": "one\n"})
	url, err := f.repo.Open(ctx, codehost.PullRequest{Head: "fix", Base: "main", Title: "Old", Body: "Old.", Draft: true})
	f.check(err)
	_, number, _ := f.hosts.ParsePullURL(url)
	const kept, dropped = "kind/bug", "area: a/b & 100%"
	f.CreateLabel(kept)
	f.CreateLabel(dropped)
	f.check(f.repo.AddLabel(ctx, number, dropped))
	for range 2 {
		f.check(f.repo.EditPull(ctx, number, codehost.PullEdit{Title: "fix: new"}))
		f.check(f.repo.EditPull(ctx, number, codehost.PullEdit{Body: "New."}))
		f.check(f.repo.AddLabel(ctx, number, kept))
		f.check(f.repo.RemoveLabel(ctx, number, dropped))
		f.check(f.repo.RequestReview(ctx, number, codehost.ParseReviewer("@"+f.Writer)))
	}
	pull := f.pull(number)
	equal(f, "the pull request",
		[]any{pull.Title, pull.Body, pull.Draft, pull.Labels}, []any{"fix: new", "New.", true, []string{kept}})
	equal(f, "the reviewers", f.Reviewers(number), []string{f.Writer})

	for _, name := range []string{"nobody", pull.Author, "acme/no-team"} {
		err := f.repo.RequestReview(ctx, number, codehost.ParseReviewer(name))
		equal(f, "whether asking "+name+" is refused", codehost.IsKind(err, codehost.Refused, codehost.NotFound), true)
	}
	isRefused := codehost.IsKind(f.repo.AddLabel(ctx, number, "new"), codehost.Refused)
	equal(f, "whether an unknown label is set", slices.Contains(f.pull(number).Labels, "new"), !isRefused)
}

func numbers(pulls []codehost.Pull) (found []int) {
	for _, pull := range pulls {
		found = append(found, pull.Number)
	}
	return found
}

func testPullsAreFoundAfterTheyEnd(f fixture) {
	ctx := f.t.Context()
	closed, other := f.open("swarm/fix"), f.open("other")
	f.Close(closed.Number)
	_, err := f.repo.Open(ctx, codehost.PullRequest{Head: "swarm/fix", Base: "main", Title: "Again"})
	f.check(err)
	merged := other.Number + 1
	f.Merge(merged)
	f.DeleteBranch("swarm/fix")

	equal(f, "the closed one", f.pull(closed.Number).State, codehost.PullClosed)
	equal(f, "the merged one", f.pull(merged).State, codehost.PullMerged)
	from, err := f.repo.PullsFrom(ctx, "swarm/fix")
	f.check(err)
	equal(f, "those from the deleted branch", numbers(from), []int{merged, closed.Number})
	for _, pull := range from {
		equal(f, "its head", pull.Head+" "+pull.HeadSHA, closed.Head+" "+closed.HeadSHA)
	}
	open, err := f.repo.OpenPulls(ctx)
	f.check(err)
	equal(f, "the open pull requests", numbers(open), []int{other.Number})
}

func testConflictsAreFound(f fixture) {
	number := f.open("fix").Number
	f.Push("main", map[string]string{"b.txt": "unrelated\n"})
	equal(f, "after an unrelated push", f.settledConflict(number), codehost.NoConflict)
	f.Push("main", map[string]string{"a.txt": "theirs\n"})
	equal(f, "after a push to the same file", f.settledConflict(number), codehost.InConflict)
}

func testChecksGiveOneVerdict(f fixture) {
	ctx, sha := f.t.Context(), f.Push("swarm/fix", map[string]string{"a.txt": "one\n"})
	branch, err := f.repo.Branch(ctx, "swarm/fix")
	f.check(err)
	equal(f, "the branch", branch, codehost.Branch{Name: "swarm/fix", SHA: sha})
	byBot, err := f.repo.IsByBot(ctx, sha)
	f.check(err)
	equal(f, "whether a person's commit is a bot's", byBot, false)

	verdict := func(required []string) string {
		checks, err := f.repo.Checks(ctx, sha, required)
		f.check(err)
		words := []string{string(checks.State)}
		for _, check := range checks.All {
			words = append(words, check.Name+":"+string(check.State))
		}
		return strings.Join(append(words, checks.Missing...), " ")
	}
	equal(f, "without checks", verdict(nil), "none")
	f.SetStatus(sha, "test", "pending")
	equal(f, "while one runs", verdict(nil), "pending test:pending")
	f.SetStatus(sha, "lint", "failure")
	equal(f, "after one has failed", verdict(nil), "failed lint:failed test:pending")
	f.SetStatus(sha, "lint", "success")
	f.SetStatus(sha, "test", "success")
	equal(f, "after both have passed", verdict(nil), "passed lint:passed test:passed")

	f.Require("build")
	main, err := f.repo.DefaultBranch(ctx)
	f.check(err)
	equal(f, "the default branch", main.Name, "main")
	equal(f, "without a required check", verdict(main.Required), "pending lint:passed test:passed build")
	f.SetStatus(sha, "build", "success")
	equal(f, "with it", verdict(main.Required), "passed build:passed lint:passed test:passed")
}

func testResolvedThreadsAndStandingVerdicts(f fixture) {
	ctx := f.t.Context()
	number := f.open("fix").Number
	f.Push("fix", map[string]string{"b.txt": "one\n"})
	f.CommentInline(f.Writer, number, "a.txt", 1, "First")
	f.CommentInline(f.Writer, number, "a.txt", 2, "Second")
	f.CommentInline(f.Writer, number, "b.txt", 1, "Third")
	f.Review(f.Reader, number, codehost.ChangesRequested, "No")
	f.Review(f.Reader, number, codehost.Approved, "Yes")
	f.Review(f.Writer, number, codehost.ChangesRequested, "No")
	f.Review(f.Writer, number, codehost.Commented, "Well")
	comments, err := f.repo.Comments(ctx, number)
	f.check(err)
	equal(f, "who wants changes", codehost.WantChanges(comments), []string{f.Writer})

	third := comments[slices.IndexFunc(comments, func(c codehost.Comment) bool { return c.Body == "Third" })].ThreadID
	f.Resolve(third)
	resolved, err := f.repo.ResolvedThreads(ctx, number)
	f.check(err)
	equal(f, "the resolved threads", resolved, []int64{third})
}

func testCommentsAreReadAndAnsweredOnce(f fixture) {
	ctx, number := f.t.Context(), f.open("fix").Number
	f.Comment(f.Outsider, number, "Hello")
	f.CommentInline(f.Writer, number, "a.txt", 2, "Why?")
	f.Review(f.Writer, number, codehost.ChangesRequested, "No")
	comments, err := f.repo.Comments(ctx, number)
	f.check(err)
	equal(f, "the comments", describe(comments), []string{
		"conversation by " + f.Outsider + ": Hello",
		"inline by " + f.Writer + ": Why? a.txt:2",
		"review by " + f.Writer + ": No CHANGES_REQUESTED",
	})
	inline := slices.IndexFunc(comments, func(c codehost.Comment) bool { return c.Kind == codehost.Inline })
	if inline < 0 || comments[inline].ThreadID == 0 {
		f.t.Fatalf("no comment has a thread: %+v", comments)
	}
	thread := comments[inline].ThreadID

	for _, c := range []struct {
		post       codehost.Post
		wantThread int64
	}{
		{codehost.Post{Number: number, Body: "Done", ID: "in the conversation"}, 0},
		{codehost.Post{Number: number, Body: "So", ID: "in the thread", ThreadID: thread}, thread},
		{codehost.Post{Number: number, Body: "So", ID: "in a thread that is gone", ThreadID: thread + 1e6}, 0},
	} {
		posted, err := codehost.PostOnce(ctx, f.repo, c.post)
		f.check(err)
		equal(f, c.post.ID, []any{posted.Marker, posted.Body, posted.ThreadID},
			[]any{c.post.ID, c.post.Body, c.wantThread})
		again, err := codehost.PostOnce(ctx, f.repo, c.post)
		f.check(err)
		equal(f, "a repeat "+c.post.ID, again, posted)
	}
	all, err := f.repo.Comments(ctx, number)
	f.check(err)
	keys := map[string]bool{}
	for _, comment := range all {
		keys[comment.Key] = true
	}
	equal(f, "comments, and their keys", []int{len(all), len(keys)}, []int{6, 6})
}

// describe sorts its lines, since a host's times may be too coarse to order them.
func describe(comments []codehost.Comment) (lines []string) {
	for _, c := range comments {
		line := fmt.Sprintf("%s by %s: %s %s", c.Kind, c.Author, c.Body, c.ReviewState)
		if c.Path != "" {
			line += fmt.Sprintf("%s:%d", c.Path, c.Line)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	slices.Sort(lines)
	return lines
}
