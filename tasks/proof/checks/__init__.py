"""The programs that judge a submission. They run in the sandbox, with the standard library and Coq."""
