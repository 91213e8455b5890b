"""The migration family's checks. They are copied into tasks, and use only the standard library."""
