package store

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing"

	"github.com/openswarm/openswarm/internal/store/migrations"
)

func TestDiscordsRowsAreKeptUnderItsName(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), openScratch(t)
	script := func(pattern string) string {
		names, err := fs.Glob(migrations.Files, pattern)
		check(t, err)
		content, err := migrations.Files.ReadFile(names[0])
		check(t, err)
		return string(content)
	}
	for _, statements := range []string{
		`DROP TABLE chatops_cards; DROP TABLE chatops_bookmarks; DROP TABLE chatops_commands`,
		script("00002_*"),
		script("00014_*"),
		`INSERT INTO discord_cards VALUES ('8', 'T1', '900', 'open', 'digest', 5000, 7), ('9', 'T1', '901', 'refused', '', 0, 0);
		INSERT INTO discord_bookmarks VALUES ('8', 1456074443980800001);
		INSERT INTO discord_commands VALUES
			(1456074443980800002, '8', '{"name":"dev"}', TRUE, '{"Head":"Done"}'), (99, '8', '{"name":"status"}', FALSE, '')`,
		script("*_chatops.sql"),
	} {
		_, err := db.DB().ExecContext(ctx, statements)
		check(t, err)
	}

	channel := ChatChannel{Service: "discord", ID: "8"}
	card, err := db.Card(ctx, channel, "T1")
	check(t, err)
	if card.MessageID != "900" || card.Thread != ThreadOpen ||
		card.Shown.Digest != "digest" || card.Shown.UpdatedAt.UnixMilli() != 5000 || card.Shown.EventID != 7 {
		t.Errorf("got the card %+v", card)
	}
	if id, err := db.TaskOfThread(ctx, ChatChannel{Service: "discord", ID: "9"}, "901"); err != nil || id != "T1" {
		t.Errorf("got the task %q (%v) for the other channel's thread", id, err)
	}
	if bookmark, err := db.Bookmark(ctx, channel); err != nil || bookmark != 1456074443980800001 {
		t.Errorf("got the bookmark %d (%v)", bookmark, err)
	}
	want := []ChatCommand{
		{ID: "99", Position: 99, Command: `{"name":"status"}`},
		{
			ID: "1456074443980800002", Position: 1456074443980800002,
			Command: `{"name":"dev"}`, Applied: true, Reply: `{"Head":"Done"}`,
		},
	}
	if got, err := db.ChatCommands(ctx, channel); err != nil || !slices.Equal(got, want) {
		t.Errorf("got the commands %+v (%v), want %+v", got, err, want)
	}
}

func TestTwoServicesWithTheSameIDsShareNothing(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), openScratch(t)
	first, second := ChatChannel{Service: "first", ID: "8"}, ChatChannel{Service: "second", ID: "8"}
	for _, channel := range []ChatChannel{first, second} {
		check(t, db.Update(ctx, func(tx *Tx) error {
			check(t, tx.AddCard(ctx, Card{Channel: channel, TaskID: "T1", MessageID: "1", Thread: ThreadUntried}))
			return tx.AddChatCommand(ctx, channel, ChatCommand{ID: "1"})
		}))
	}
	check(t, db.Update(WithCommand(ctx, first, "1"), func(tx *Tx) error {
		check(t, tx.SaveCardThread(ctx, Card{Channel: first, TaskID: "T1", Thread: ThreadOpen}))
		check(t, tx.SaveChatReply(ctx, first, "1", "reply"))
		return tx.SaveBookmark(ctx, first, 5)
	}))

	for channel, want := range map[ChatChannel]string{first: "open 5 true reply", second: "untried 0 false "} {
		card, cardErr := db.Card(ctx, channel, "T1")
		bookmark, bookmarkErr := db.Bookmark(ctx, channel)
		commands, commandsErr := db.ChatCommands(ctx, channel)
		check(t, errors.Join(cardErr, bookmarkErr, commandsErr))
		if got := fmt.Sprintf("%s %d %t %s", card.Thread, bookmark, commands[0].Applied, commands[0].Reply); got != want {
			t.Errorf("%s has %q, want %q", channel.Service, got, want)
		}
	}
}
