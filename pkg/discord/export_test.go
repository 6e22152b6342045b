package discord

import "time"

// SetHandshakeTimeout spares tests the real wait for a gateway that hangs.
func (c *Client) SetHandshakeTimeout(timeout time.Duration) { c.handshakeTimeout = timeout }
