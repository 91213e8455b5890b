"""`--supervisor human`: whatever needs a decision waits in an inbox, which `milepost review` serves."""
