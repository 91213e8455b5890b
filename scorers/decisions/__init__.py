"""From figures to decisions: which agent is better, whether a night regressed, and which to choose."""
