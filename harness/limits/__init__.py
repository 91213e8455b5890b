"""Hard stops on dollars, tokens, steps and time, for each trial and for the run."""
