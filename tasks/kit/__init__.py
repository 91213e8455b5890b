"""What task families share.

`run_check`, `sealing`, `submission` and `verdict` are copied into tasks and run in sandboxes. They use only the
standard library, and little of that, since each import is paid for by every check of every submission.
"""
