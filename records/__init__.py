"""The stored formats: trial records, events and the run folder."""
