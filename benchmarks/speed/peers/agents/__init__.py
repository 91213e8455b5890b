"""The same agent for each harness. Each runs a command some times, notes how long that took, and makes `done`."""
