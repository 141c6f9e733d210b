package chain

// Limit gives a mock node's client the limits of a public one.
func (c *Client) Limit() { c.limits = newLimits() }

// Limited reports whether the client paces its calls.
func (c *Client) Limited() bool { return c.limits != nil }
