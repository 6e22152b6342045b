package bot

import "time"

// SetEditInterval spares tests the real wait between edits.
func (b *Bot) SetEditInterval(interval time.Duration) { b.editInterval = interval }
