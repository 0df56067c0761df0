"""The grader's end of the sandbox. No student code runs in a process that uses this."""
