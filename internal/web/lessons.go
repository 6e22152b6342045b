package web

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/control/lessons"
)

type lessonsView struct {
	Proposed, Accepted lessons.Lessons
	Exports            []lessons.Export
}

func (s *server) lessonsPage(r *http.Request, _ bool) (page, error) {
	service := lessons.For(s.Control)
	all, err := service.Lessons(r.Context(), "")
	if err != nil {
		return page{}, err
	}
	view := lessonsView{Proposed: all.In(lessons.Proposed), Accepted: all.In(lessons.Accepted)}
	for _, project := range s.Control.Config().AllowedProjects() {
		if !slices.ContainsFunc(view.Accepted, func(l lessons.Lesson) bool { return l.Project == project.Name }) {
			continue
		}
		export, err := service.ExportAt(r.Context(), project.Path)
		if err != nil {
			return page{}, err
		}
		view.Exports = append(view.Exports, export)
	}
	return page{template: "lessons", Title: "Lessons", Section: "/pulls", View: view}, nil
}

func (s *server) lessonPage(r *http.Request, _ bool) (page, error) {
	lesson, err := lessons.For(s.Control).Lesson(r.Context(), r.PathValue("id"))
	return page{template: "lesson", Title: "Edit " + lesson.ID, Section: "/pulls", View: lesson}, asNotFound(err)
}

// onLesson applies an order to the lesson that the path names, at the revision that a form has shown.
func (s *server) onLesson(
	order func(r *http.Request, ref string) (lessons.Lesson, error),
) func(*http.Request) (lessons.Lesson, error) {
	return func(r *http.Request) (lessons.Lesson, error) {
		ref := r.PathValue("id")
		if _, err := lessons.For(s.Control).Lesson(r.Context(), ref); err != nil {
			return lessons.Lesson{}, asNotFound(err)
		}
		if revision := field(r, "version"); revision != "" {
			ref += "." + revision
		}
		return order(r, ref)
	}
}

func (s *server) acceptLesson(by string) func(*http.Request) (lessons.Lesson, error) {
	return s.onLesson(func(r *http.Request, ref string) (lessons.Lesson, error) {
		return lessons.For(s.Control).Accept(r.Context(), ref, by)
	})
}

func (s *server) removeLesson(r *http.Request, ref string) (lessons.Lesson, error) {
	return lessons.For(s.Control).Remove(r.Context(), ref)
}

func (s *server) editLessonByJSON(r *http.Request, ref string) (lessons.Lesson, error) {
	return withBody(func(ctx context.Context, edit lessons.Edit) (lessons.Lesson, error) {
		return lessons.For(s.Control).Edit(ctx, ref, edit)
	})(r)
}

func (s *server) editLessonByForm(r *http.Request, ref string) (lessons.Lesson, error) {
	edit := lessons.Edit{Text: new(field(r, "text")), Paths: new(strings.Split(field(r, "paths"), "\n"))}
	return lessons.For(s.Control).Edit(r.Context(), ref, edit)
}
