package bot

import (
	"context"
	"strings"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/control/lessons"
)

func (b *Bot) lessons(ctx context.Context, c call) (chatops.Message, error) {
	all, err := lessons.For(b.control).Lessons(ctx, c.project)
	return chatops.Message{Body: all.String(), Monospace: true, Tail: b.advice(all.Actions())}, err
}

// showLesson leaves the lesson's text exactly as it is, since that is what a person accepts.
func (b *Bot) showLesson(head string, lesson lessons.Lesson) chatops.Message {
	return chatops.Message{Head: head, Body: lesson.String(), Monospace: true, Tail: b.advice(lesson.Actions)}
}

func (b *Bot) acceptLesson(ctx context.Context, c call) (chatops.Message, error) {
	accepted, err := lessons.For(b.control).Accept(ctx, c.name, c.by)
	return b.showLesson("The lesson is accepted.", accepted), err
}

func (b *Bot) editLesson(ctx context.Context, c call) (chatops.Message, error) {
	var edit lessons.Edit
	if c.text != "" {
		edit.Text = &c.text
	}
	if c.paths != "" {
		edit.Paths = new(strings.Split(c.paths, ","))
	}
	edited, err := lessons.For(b.control).Edit(ctx, c.name, edit)
	return b.showLesson("The lesson is changed.", edited), err
}

func (b *Bot) removeLesson(ctx context.Context, c call) (chatops.Message, error) {
	removed, err := lessons.For(b.control).Remove(ctx, c.name)
	return b.showLesson("The lesson is removed.", removed), err
}

func (b *Bot) exportLessons(ctx context.Context, c call) (chatops.Message, error) {
	export, err := lessons.For(b.control).Export(ctx, c.project)
	if export.Markdown == "" {
		return chatops.Message{Head: b.line(export.Project) + " has no accepted lesson."}, err
	}
	return chatops.Message{Body: export.Markdown, Monospace: true}, err
}
