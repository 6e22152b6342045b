package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

const reviewPending = "PENDING"

// verdicts maps Gitea's review states to ours.
// It leaves out a pending review, and a request for a review, which Gitea lists as a review too.
var verdicts = map[string]codehost.ReviewState{
	"APPROVED": codehost.Approved, "REQUEST_CHANGES": codehost.ChangesRequested, "COMMENT": codehost.Commented,
}

type reviewJSON struct {
	ID          int64     `json:"id"`
	User        api.User  `json:"user"`
	State       string    `json:"state"`
	Dismissed   bool      `json:"dismissed"`
	Commit      string    `json:"commit_id"`
	Body        string    `json:"body"`
	URL         string    `json:"html_url"`
	SubmittedAt time.Time `json:"submitted_at"`
	Inline      int       `json:"comments_count"`
}

// place is a line of the new file, or else of the old one. Gitea has no
// threads as such: it shows the comments on one place together.
type place struct {
	Path    string `json:"path"`
	NewLine int    `json:"position"`
	OldLine int    `json:"original_position"`
}

type inlineJSON struct {
	api.Comment
	place
	DiffHunk string `json:"diff_hunk"`
	// Resolver is set on the first comment of a thread that has been resolved.
	Resolver *api.User `json:"resolver"`
}

func newComment(kind codehost.CommentKind, said api.Comment) codehost.Comment {
	comment := codehost.NewComment(kind, said.ID, said.Body)
	comment.Author, comment.Bot = said.Author(), said.User.IsBot()
	comment.URL, comment.CreatedAt = said.URL, said.CreatedAt
	return comment
}

func (r reviewJSON) comment() codehost.Comment {
	comment := newComment(codehost.Review, api.Comment{
		Authorship: api.Authorship{User: r.User}, ID: r.ID, Body: r.Body, URL: r.URL, CreatedAt: r.SubmittedAt,
	})
	comment.ReviewState, comment.Commit = verdicts[r.State], r.Commit
	if r.Dismissed {
		comment.ReviewState = codehost.Dismissed
	}
	return comment
}

func (i inlineJSON) comment(threadID int64) codehost.Comment {
	comment := newComment(codehost.Inline, i.Comment)
	comment.ThreadID, comment.Path, comment.Line = threadID, i.Path, cmp.Or(i.NewLine, i.OldLine)
	comment.DiffHunk = i.DiffHunk
	return comment
}

// Comments gives a thread the id of the first comment on its place.
func (r repo) Comments(ctx context.Context, number int) ([]codehost.Comment, error) {
	reviews, err := r.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	inline, err := r.inlineComments(ctx, number, reviews)
	if err != nil {
		return nil, err
	}
	conversation, err := r.api.Comments(ctx, number)
	if err != nil {
		return nil, err
	}

	var comments []codehost.Comment
	for _, review := range reviews {
		verdict, submitted := verdicts[review.State]
		if submitted && (review.Body != "" || verdict != codehost.Commented) {
			comments = append(comments, review.comment())
		}
	}
	threads := map[place]int64{}
	for _, said := range inline {
		threads[said.place] = cmp.Or(threads[said.place], said.ID)
		comments = append(comments, said.comment(threads[said.place]))
	}
	for _, said := range conversation {
		comments = append(comments, newComment(codehost.Conversation, said))
	}
	codehost.SortComments(comments)
	return comments, nil
}

func (r repo) ResolvedThreads(ctx context.Context, number int) ([]int64, error) {
	reviews, err := r.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	inline, err := r.inlineComments(ctx, number, reviews)
	var resolved []int64
	for _, said := range inline {
		if said.Resolver != nil {
			resolved = append(resolved, said.ID)
		}
	}
	return resolved, err
}

func (r repo) reviewsCall(number int, below, verb string) api.Call {
	return r.api.Call(fmt.Sprintf("/pulls/%d/reviews%s", number, below), fmt.Sprintf("%s #%d", verb, number))
}

func (r repo) reviews(ctx context.Context, number int) ([]reviewJSON, error) {
	return api.List[reviewJSON](ctx, r.api.Client, r.reviewsCall(number, "", "read the reviews of"))
}

// inlineComments returns the inline comments of the submitted reviews, oldest first.
func (r repo) inlineComments(ctx context.Context, number int, reviews []reviewJSON) ([]inlineJSON, error) {
	var all []inlineJSON
	for _, review := range reviews {
		if _, submitted := verdicts[review.State]; !submitted || review.Inline == 0 {
			continue
		}
		call := r.reviewsCall(number, fmt.Sprintf("/%d/comments", review.ID), "read a review of")
		comments, err := api.Get[[]inlineJSON](ctx, r.api.Client, call)
		if err != nil {
			return nil, err
		}
		all = append(all, comments...)
	}
	slices.SortFunc(all, func(a, b inlineJSON) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}

func (r repo) AddComment(ctx context.Context, number int, body string) (codehost.Comment, error) {
	added, err := r.api.AddComment(ctx, number, body)
	return newComment(codehost.Conversation, added), err
}

// AddReply submits a review with one comment, on the thread's place.
func (r repo) AddReply(ctx context.Context, number int, threadID int64, body string) (codehost.Comment, error) {
	at, err := r.placeToReply(ctx, number, threadID)
	if err != nil {
		return codehost.Comment{}, err
	}
	type newInline struct {
		Path    string `json:"path"`
		NewLine int    `json:"new_position"`
		OldLine int    `json:"old_position"`
		Body    string `json:"body"`
	}
	call := r.reviewsCall(number, "", "reply on")
	review, err := api.Send[reviewJSON](ctx, r.api.Client, http.MethodPost, call, struct {
		Event    string      `json:"event"`
		Comments []newInline `json:"comments"`
	}{"COMMENT", []newInline{{at.Path, at.NewLine, at.OldLine, body}}})
	if err != nil {
		return codehost.Comment{}, err
	}
	added, err := r.inlineComments(ctx, number, []reviewJSON{review})
	if err != nil || len(added) == 0 {
		return codehost.Comment{}, cmp.Or(err, cannotReply("it has not kept the reply"))
	}
	return added[len(added)-1].comment(threadID), nil
}

func (r repo) placeToReply(ctx context.Context, number int, threadID int64) (place, error) {
	reviews, err := r.reviews(ctx, number)
	if err != nil {
		return place{}, err
	}
	// The reply would submit the draft of the token's owner. Only an administrator sees other people's drafts.
	if slices.ContainsFunc(reviews, func(review reviewJSON) bool { return review.State == reviewPending }) {
		return place{}, cannotReply("a review is under way")
	}
	inline, err := r.inlineComments(ctx, number, reviews)
	if err != nil {
		return place{}, err
	}
	first := slices.IndexFunc(inline, func(said inlineJSON) bool { return said.ID == threadID })
	if first < 0 {
		return place{}, cannotReply("the thread is gone")
	}
	return inline[first].place, nil
}

func cannotReply(why string) error {
	return api.Info.Errorf(codehost.Refused, "Gitea cannot take the reply, since %s.", why)
}
