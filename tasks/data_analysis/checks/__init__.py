"""The check programs, which run in sandboxes."""
