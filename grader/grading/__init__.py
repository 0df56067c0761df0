"""From a student's code to a result: running checks, naming mistakes, and doing so for a class."""
