package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// CommentKind says which of the three lists a comment is in.
type CommentKind string

// The kinds of comment.
const (
	Conversation CommentKind = "conversation"
	Review       CommentKind = "review"
	Inline       CommentKind = "inline"
)

// PullComment is something said on a pull request.
type PullComment struct {
	// Kind defaults to Inline with a Path or ReplyTo, to Review with a State, and else to Conversation.
	Kind CommentKind
	// ID is given by the fake. As on GitHub, each kind counts for itself.
	ID int64
	// Author defaults to [TokenUser].
	Author, Body string
	// State is the state of a review, or of the review that an inline comment belongs to:
	// APPROVED, CHANGES_REQUESTED, PENDING or, by default, COMMENTED.
	State string
	Path  string
	Line  int
	// ReplyTo is the first comment of an inline thread.
	ReplyTo int64
	// At defaults to now. GitHub keeps whole seconds.
	At time.Time
}

type comment struct {
	PullComment
	reviewID  int64
	madeOn    string // the head commit
	isWrapper bool
}

// AddComment adds a comment or review to a pull request, and returns it as stored.
func (repo *Repository) AddComment(number int, c PullComment) (added PullComment) {
	switch {
	case c.Kind != "":
	case c.Path != "" || c.ReplyTo != 0:
		c.Kind = Inline
	case c.State != "":
		c.Kind = Review
	default:
		c.Kind = Conversation
	}
	repo.actOn(number, func(p *pull) {
		if c.ReplyTo != 0 && p.thread(c.ReplyTo) == nil {
			repo.server.t.Errorf("#%d has no thread %d", number, c.ReplyTo)
			return
		}
		added = p.say(comment{PullComment: c}).PullComment
	})
	return added
}

// DeleteComment removes what [Repository.AddComment] or [Repository.Comments] returned.
func (repo *Repository) DeleteComment(number int, gone PullComment) {
	repo.actOn(number, func(p *pull) {
		if i := slices.IndexFunc(p.comments, func(c comment) bool { return c.PullComment == gone }); i >= 0 {
			p.announceComment(p.comments[i], "deleted")
			p.comments = slices.Delete(p.comments, i, i+1)
		} else {
			repo.server.t.Errorf("#%d has no comment %+v", number, gone)
		}
	})
}

// Comments returns all that was said on a pull request, in order, markers and all.
// The empty reviews that GitHub wraps around inline comments are left out.
func (repo *Repository) Comments(number int) []PullComment {
	repo.server.mu.Lock()
	defer repo.server.mu.Unlock()
	var said []PullComment
	if p := repo.mustFind(number); p != nil {
		for _, c := range p.comments {
			if !c.isWrapper {
				said = append(said, c.PullComment)
			}
		}
	}
	return said
}

func (p *pull) thread(id int64) *comment {
	for _, c := range p.comments {
		if c.Kind == Inline && c.ID == id && c.ReplyTo == 0 {
			return &c
		}
	}
	return nil
}

func (p *pull) say(c comment) comment {
	p.repo.commentIDs[c.Kind]++
	c.ID, c.Author, c.madeOn = p.repo.commentIDs[c.Kind], cmp.Or(c.Author, TokenUser), p.HeadSHA
	c.At = cmp.Or(c.At, time.Now()).UTC().Truncate(time.Second)
	if first := p.thread(c.ReplyTo); first != nil {
		c.Path, c.Line, c.madeOn = first.Path, first.Line, first.madeOn
	}
	if c.Kind != Conversation {
		c.State = cmp.Or(c.State, "COMMENTED")
	}
	if c.Kind == Inline {
		review := PullComment{Kind: Review, Author: c.Author, State: c.State, At: c.At}
		if c.Author == Copilot {
			review.Author = CopilotReviewer
		}
		c.reviewID = p.say(comment{PullComment: review, isWrapper: true}).ID
	}
	p.comments = append(p.comments, c)
	p.announceComment(c, "created")
	return c
}

func (p *pull) announceComment(c comment, action string) {
	switch body := new(p.commentBody(c)); {
	case c.State == "PENDING":
	case c.Kind == Conversation:
		p.repo.announce("issue_comment", payload{Action: action, Comment: body, Issue: &issueBody{Number: p.Number, PullRequest: linkBody{p.URL}}})
	case c.Kind == Inline:
		p.repo.announce("pull_request_review_comment", payload{Action: action, Comment: body, PullRequest: new(p.body())})
	case action == "created":
		p.repo.announce("pull_request_review", payload{Action: "submitted", Review: body, PullRequest: new(p.body())})
	}
}

type commentBody struct {
	ID           int64     `json:"id"`
	User         userBody  `json:"user"`
	Association  string    `json:"author_association"`
	Body         string    `json:"body"`
	URL          string    `json:"html_url"`
	CreatedAt    time.Time `json:"created_at,omitzero"`
	SubmittedAt  time.Time `json:"submitted_at,omitzero"`
	State        string    `json:"state,omitempty"`
	Commit       string    `json:"commit_id,omitempty"`
	ReviewID     int64     `json:"pull_request_review_id,omitempty"`
	InReplyTo    int64     `json:"in_reply_to_id,omitempty"`
	Path         string    `json:"path,omitempty"`
	DiffHunk     string    `json:"diff_hunk,omitempty"`
	Line         *int      `json:"line"`
	OriginalLine int       `json:"original_line,omitempty"`
}

func (p *pull) commentBody(c comment) commentBody {
	body := commentBody{ID: c.ID, User: user(c.Author), Association: "NONE", Body: c.Body, URL: fmt.Sprintf("%s#%s-%d", p.URL, c.Kind, c.ID), CreatedAt: c.At}
	if p.repo.permissions[c.Author] != "" { // a mere reader too
		body.Association = "COLLABORATOR"
	}
	switch c.Kind {
	case Conversation:
	case Review:
		body.State, body.Commit, body.CreatedAt = c.State, c.madeOn, time.Time{}
		if c.State != "PENDING" {
			body.SubmittedAt = c.At
		}
	case Inline:
		body.ReviewID, body.InReplyTo, body.Path, body.OriginalLine = c.reviewID, c.ReplyTo, c.Path, c.Line
		body.DiffHunk = fmt.Sprintf("@@ -%d +%[1]d @@", c.Line)
		if c.madeOn == p.HeadSHA { // any push outdates it
			body.Line = orNull(c.Line)
		}
	}
	return body
}

func listComments(kind CommentKind) handler {
	return func(repo *Repository, w http.ResponseWriter, r *http.Request) {
		p := repo.find(pathNumber(r, "number"))
		if p == nil {
			notFound(w)
			return
		}
		var found []commentBody
		for _, c := range p.comments {
			if c.Kind == kind && (c.State != "PENDING" || c.Author == TokenUser) {
				found = append(found, p.commentBody(c))
			}
		}
		reply(w, http.StatusOK, paged(w, r, found))
	}
}

func createComment(kind CommentKind) handler {
	isOwnDraft := func(c comment) bool { return c.State == "PENDING" && c.Author == TokenUser }
	return func(repo *Repository, w http.ResponseWriter, r *http.Request) {
		var sent struct{ Body string }
		err := json.NewDecoder(r.Body).Decode(&sent)
		switch p, thread := repo.find(pathNumber(r, "number")), pathNumber(r, "id"); {
		case err != nil:
			reply(w, http.StatusBadRequest, errorBody{Message: "Problems parsing JSON"})
		case p == nil || kind == Inline && p.thread(thread) == nil:
			notFound(w)
		case strings.TrimSpace(sent.Body) == "":
			invalid(w, errorDetail{Code: "missing_field", Field: "body"})
		case utf8.RuneCountInString(sent.Body) > maxBodyRunes:
			invalid(w, *tooLong("body", maxBodyRunes))
		case kind == Inline && slices.ContainsFunc(p.comments, isOwnDraft):
			invalid(w, errorDetail{Code: "custom", Field: "user_id", Message: "user_id can only have one pending review per pull request"})
		default:
			reply(w, http.StatusCreated, p.commentBody(p.say(comment{PullComment: PullComment{Kind: kind, Body: sent.Body, ReplyTo: thread}})))
		}
	}
}
