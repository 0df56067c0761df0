"""`grader serve`: students hand in over HTTP, and staff follow, regrade and publish.

The web process takes uploads (`intake`) and shows results (`standing`). It never runs a course's or
a student's code. `dispatching` feeds the queue to a process for each assignment (`grading`), and
`writing` copies the attempts that count into an ordinary results folder. `publishing` decides when
students see them.
"""
