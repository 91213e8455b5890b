"""Run in the sandbox. `stack`, `services` and `clients` are also the agent's `lab` package, so they hold no secret."""
