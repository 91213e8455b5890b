"""`review --sample`: a person judges some of a run's submissions, blind, and is compared with the machine."""
