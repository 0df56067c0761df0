"""The student's own loop: checking work on their machine, and packing it to hand in."""
