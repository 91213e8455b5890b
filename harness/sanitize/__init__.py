"""Takes secrets and people's details out of a task, leaving stand-ins of the same form."""
