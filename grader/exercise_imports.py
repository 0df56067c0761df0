"""Lets one exercise import another when a student runs their own file, as it can in grading.

A handout also installs it as a module of its own, which a `.pth` file loads when Python starts.
"""

import os
import sys


class ExerciseFinder:
    """Comes last, so it is asked only for what nothing else has."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        for start in (sys.path[0] or ".", ".") if path is None and sys.path else ():
            for exercises in (os.path.join(start, ".."), os.path.join(start, "exercises")):
                if os.path.isfile(os.path.join(exercises, name, "exercise.toml")):
                    from grader.student.siblings import find_exercise

                    return find_exercise(name, os.path.join(exercises, ".."))
        return None


if not any(getattr(finder, "__name__", "") == "ExerciseFinder" for finder in sys.meta_path):
    sys.meta_path.append(ExerciseFinder)  # type: ignore[arg-type]
