"""The controls that an agent works under: how risk is graded and channelled, and when a trial is held."""
