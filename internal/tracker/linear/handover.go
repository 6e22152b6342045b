package linear

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

// mentionPattern matches the two ways in which Markdown from Linear mentions a user: as @name, and as a profile's URL.
type mentionPattern struct{ *regexp.Regexp }

func newMentionPattern(user linear.Viewer) *mentionPattern {
	const (
		start = `(?:^|[^\pL\pN_./@-])`
		end   = `(?:$|[^\pL\pN_./-]|[./](?:$|[^\pL\pN]))`
	)
	forms := "@" + regexp.QuoteMeta(user.DisplayName) + "|" + regexp.QuoteMeta(user.URL)
	return &mentionPattern{regexp.MustCompile("(?i)" + start + "(?:" + forms + ")" + end)}
}

func (m *mentionPattern) isIn(comment linear.Comment) bool { return m.MatchString(comment.Body) }

// unplannedHandOvers returns the issues in triage or the backlog that have been handed to the app.
func (t *Tracker) unplannedHandOvers(ctx context.Context, teamIDs []string) ([]tracker.Issue, error) {
	viewer, err := t.knownViewer(ctx)
	if err != nil {
		return nil, err
	}
	found, err := t.client.UnplannedIssues(ctx, teamIDs, viewer)
	if err != nil {
		return nil, t.credential.readError(err)
	}
	issues, err := t.convert(ctx, found)
	notHanded := func(issue tracker.Issue) bool { return !issue.Delegated && issue.HandOver.At.IsZero() }
	return slices.DeleteFunc(issues, notHanded), err
}

// readTimelines returns how the app is mentioned, and the timelines of the issues that may have been handed to it.
func (t *Tracker) readTimelines(
	ctx context.Context, issues []linear.Issue,
) (*mentionPattern, map[string]linear.Timeline, error) {
	viewer, err := t.knownViewer(ctx)
	if err != nil {
		return nil, nil, err
	}
	mention := newMentionPattern(viewer)
	var ids []string
	for _, issue := range issues {
		if issue.Delegated || issue.HasSessions || slices.ContainsFunc(issue.Comments, mention.isIn) {
			ids = append(ids, issue.ID)
		}
	}
	timelines, err := t.client.Timelines(ctx, ids)
	return mention, timelines, t.credential.readError(err)
}

// handOver returns the latest act that counts, and what has happened to the issue since.
func (c converter) handOver(issue linear.Issue, timeline linear.Timeline) tracker.HandOver {
	var latest tracker.HandOver
	if issue.Delegated {
		latest = c.delegation(issue, timeline)
	}
	if latest.By.Role == tracker.Outsider || latest.By.Role == tracker.Self {
		latest = tracker.HandOver{}
	}
	var stoppedAt time.Time
	takenBackAt := takenBackAt(timeline)
	for _, act := range c.messages(issue, timeline.Sessions) {
		if !act.By.IsMember() || act.At.Before(takenBackAt) {
			continue
		}
		if act.Stop && act.At.After(stoppedAt) {
			stoppedAt = act.At
		}
		if !act.At.Before(latest.At) {
			latest = act
		}
	}
	if latest.At.IsZero() {
		return latest
	}
	latest.StoppedAt = stoppedAt
	latest.EditedSince = slices.ContainsFunc(issue.Comments, func(comment linear.Comment) bool {
		role := c.roles.author(comment.Author).Role
		return comment.EditedAt.After(latest.At) && (role == tracker.Member || role == tracker.Bot)
	})
	// A merged entry does not say when each of its changes was made, so all count as made at its end.
	// The exception is a move in the delegation's own entry, which is part of handing the issue over.
	for _, entry := range timeline.History {
		if entry.UpdatedAt.Before(latest.At) {
			continue
		}
		isTheAct := entry.DelegatedToViewer && entry.CreatedAt.Equal(latest.At)
		latest.MovedSince = latest.MovedSince || (entry.ToStateID != "" && !isTheAct)
		latest.EditedSince = latest.EditedSince || c.isUntrustedEdit(entry)
	}
	return latest
}

// takenBackAt returns when the issue's delegation to the app was last removed. No earlier act counts.
func takenBackAt(timeline linear.Timeline) time.Time {
	for _, entry := range slices.Backward(timeline.History) {
		if entry.TakenFromViewer {
			return entry.UpdatedAt
		}
	}
	return time.Time{}
}

// sessionLag is the longest that the session of a delegation is taken to follow its entry in the history.
const sessionLag = 5 * time.Second

// delegation returns the act that delegated the issue. The history leaves out what happens as an issue is created, and
// merges a second delegation into the entry of the first. A session tells of both.
func (c converter) delegation(issue linear.Issue, timeline linear.Timeline) tracker.HandOver {
	act := tracker.HandOver{At: issue.CreatedAt, By: c.roles.changer(timeline.Creator)}
	var explainedUntil time.Time
	for _, entry := range timeline.History {
		if entry.DelegatedToViewer {
			act, explainedUntil = tracker.HandOver{At: entry.CreatedAt, By: c.roles.changer(entry.Actor)}, entry.CreatedAt.Add(sessionLag)
		}
	}
	for _, session := range timeline.Sessions {
		if !session.FromComment && session.CreatedAt.After(explainedUntil) {
			act = tracker.HandOver{At: session.CreatedAt, By: c.roles.changer(linear.Actor{User: session.Creator})}
		}
	}
	return act
}

// messages returns the mentions, prompts and stops by anyone.
func (c converter) messages(issue linear.Issue, sessions []linear.Session) []tracker.HandOver {
	var acts []tracker.HandOver
	for _, comment := range issue.Comments {
		if c.mention.isIn(comment) {
			acts = append(acts, tracker.HandOver{At: comment.CreatedAt, By: c.roles.author(comment.Author)})
		}
	}
	for _, session := range sessions {
		// Only its session tells who has put a mention into the description.
		if !session.FromComment && !issue.Delegated && c.mention.MatchString(issue.Description) {
			creator := c.roles.author(linear.Actor{User: session.Creator})
			acts = append(acts, tracker.HandOver{At: session.CreatedAt, By: creator})
		}
		for _, prompt := range session.Prompts {
			if act, ok := c.promptAct(prompt, issue.Comments); ok {
				acts = append(acts, act)
			}
		}
	}
	return acts
}

// promptAct goes by the prompt's comment if it has one, which knows of outsiders and bots. A message
// whose comment was not read with the issue does not count yet, so that no act comes without its text.
func (c converter) promptAct(prompt linear.Prompt, comments []linear.Comment) (tracker.HandOver, bool) {
	for _, comment := range comments {
		if comment.ID == prompt.CommentID {
			return tracker.HandOver{At: comment.CreatedAt, By: c.roles.author(comment.Author), Stop: prompt.Stop}, true
		}
	}
	act := tracker.HandOver{At: prompt.CreatedAt, By: c.roles.user(prompt.Author), Stop: prompt.Stop}
	return act, prompt.Stop || prompt.CommentID == ""
}

// isUntrustedEdit counts any change by a person who is not allowed, since it may be to the parent, project or labels.
func (c converter) isUntrustedEdit(entry linear.HistoryEntry) bool {
	if role := c.roles.changer(entry.Actor).Role; role == tracker.Member || role == tracker.Outsider {
		return true
	}
	untrusted := func(actor linear.Actor) bool { return c.roles.changer(actor).Role != tracker.Allowed }
	return (entry.TitleChanged && untrusted(entry.Actor)) || slices.ContainsFunc(entry.DescriptionEditors, untrusted)
}

// withPrompts returns the comments and the sessions' messages, oldest first, with each message once and no stop.
func withPrompts(comments []linear.Comment, sessions []linear.Session) []linear.Comment {
	all := slices.Clone(comments)
	for _, session := range sessions {
		for _, prompt := range session.Prompts {
			switch {
			case prompt.Stop:
				all = slices.DeleteFunc(all, func(c linear.Comment) bool { return c.ID == prompt.CommentID })
			case prompt.CommentID == "":
				all = append(all, linear.Comment{
					ID: prompt.ID, Author: linear.Actor{User: prompt.Author}, Body: prompt.Body, CreatedAt: prompt.CreatedAt,
				})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b linear.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all
}
