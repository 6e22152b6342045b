package web

import (
	"net/http"
	"time"

	"github.com/openswarm/openswarm/internal/control/worktrees"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxListedFiles = 200

type worktree struct {
	worktrees.Worktree
	// Size is empty until it has been measured.
	Size string
}

// IsDue reports whether the worktree is to be removed now.
func (w worktree) IsDue() bool { return !w.RemovalAt.IsZero() && !w.RemovalAt.After(time.Now()) }

func (s *server) worktreesPage(r *http.Request, _ bool) (page, error) {
	found, err := worktrees.For(s.Control).Worktrees(r.Context())
	return page{template: "worktrees", Title: "Worktrees", Section: "/worktrees", View: s.sizes.of(found)}, err
}

// removal is the page that shows a worktree's unpublished work, and asks before it is removed.
type removal struct {
	worktrees.WorktreeContents
	// Files are the first of the changed ones, and MoreFiles counts the rest.
	Files     []string
	MoreFiles int
}

func (s *server) removalPage(r *http.Request, _ bool) (page, error) {
	contents, err := worktrees.For(s.Control).WorktreeContents(r.Context(), r.PathValue("id"))
	listed := min(len(contents.Work.Files), maxListedFiles)
	view := removal{
		WorktreeContents: contents, Files: contents.Work.Files[:listed], MoreFiles: len(contents.Work.Files) - listed,
	}
	return page{template: "removal", Title: "Unpublished work", Section: "/worktrees", View: view}, asNotFound(err)
}

// removeWorktree is for a caller who has confirmed, or who uses the API.
func (s *server) removeWorktree(r *http.Request) (task.Task, error) {
	t, err := s.task(r)
	if err != nil {
		return t, err
	}
	return worktrees.For(s.Control).RemoveWorktree(r.Context(), t.ID)
}

// removePublishedWorktree refuses if there is unpublished work, which may have come since the list was shown.
func (s *server) removePublishedWorktree(r *http.Request) (task.Task, error) {
	contents, err := worktrees.For(s.Control).WorktreeContents(r.Context(), r.PathValue("id"))
	if err != nil {
		return task.Task{}, asNotFound(err)
	}
	if contents.Task.Status.Ended() && !contents.Work.IsEmpty() {
		return task.Task{}, &statusError{
			http.StatusConflict, "it has unpublished work; press the button again to see that, and to confirm the removal",
		}
	}
	return s.removeWorktree(r)
}
