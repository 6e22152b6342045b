package discord

import "time"

// SetHandshakeTimeout spares tests the real wait for a gateway that hangs.
func (c *Client) SetHandshakeTimeout(timeout time.Duration) { c.handshakeTimeout = timeout }

// SetCatchUpPatience says how long history is tried.
func (c *Client) SetCatchUpPatience(patience time.Duration) { c.catchUpPatience = patience }
