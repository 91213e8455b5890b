"""A task's own tools: their contracts, the sandbox that they run in, and the way of a call to them."""
