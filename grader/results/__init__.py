"""What grading produces, and what a course's policy makes of it."""
