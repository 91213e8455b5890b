"""The programs that judge a submission. They run in the sandbox, on the standard library alone."""
