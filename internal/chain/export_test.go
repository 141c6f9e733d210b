package chain

// Limit gives a mock node's client the limits of a public one.
func (c *Client) Limit() { c.pacer = newPacer(true) }

// Limited reports whether the client paces its calls.
func (c *Client) Limited() bool { return c.pacer.quota != nil }
