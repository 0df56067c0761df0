"""Runs the public checks on the working directory, as often as asked."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from grader.classroom.submissions.definitions import is_untouched
from grader.course import Course, Exercise
from grader.course.work import Work
from grader.grading import Grader
from grader.results.model import ExerciseResult, Result, summed
from grader.student.tasks import grade_tasks, public_options
from grader.student.workspace import read_work, work_folder


class Checker:
    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        stand_in_data: bool,
        tasks: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        """`tasks` limits the checking to certain tasks, by exercise."""
        self.course, self.exercises = course, exercises
        self.folder = work_folder(course)
        self.work = read_work(course, self.folder)
        self._known: dict[str, tuple[Work, ExerciseResult]] = {}
        self._tasks = tasks or {}
        self._grader = Grader(course, exercises, public_options(stand_in_data))
        self._grader.warm_up(list(filter(self.is_started, exercises)))

    def is_started(self, exercise: Exercise) -> bool:
        file = self.work.modules.get(exercise.name)
        answers = self.work.answers.get(exercise.name, {}).items()
        if not all(exercise.is_as_handed_out(path, each.content) for path, each in answers):
            return True
        if file is None or exercise.is_as_handed_out(exercise.stub.name, file.text.encode()):
            return False
        return not is_untouched(file.text, exercise.tasks)

    def reread(self) -> bool:
        """Read the work from disk again, and return whether it has changed."""
        before, self.work = self.work, read_work(self.course, self.folder)
        return self.work != before

    def has_slow_checks_to_run(self) -> bool:
        return any(
            not check.is_cheap
            for exercise in self.exercises
            if not self._still_holds(exercise.name)
            for check in self._grader.checks(exercise.name)
        )

    def check(self, *, quick: bool = False) -> Result:
        """With `quick`, checks on a data set and timed checks are left out."""
        results = [self._result_of(exercise, quick) for exercise in self.exercises]
        result = summed(self.folder.name, self.course.title, results)
        notes = self.work.notes_on([exercise.name for exercise in self.exercises])
        # Students run their own code here, so do not warn them about a missing sandbox.
        return replace(result, notes=notes, sandboxed=True)

    def next_up(self) -> str | None:
        if partly_checked := [name for name, tasks in self._tasks.items() if tasks]:
            return partly_checked[0]
        names = list(self.course.exercises)
        later = names[names.index(self.exercises[-1].name) + 1 :]
        assignments = (item.exercises for item in self.course.assignments)
        current = next((item for item in assignments if self.exercises[-1].name in item), ())
        return next((name for name in later if name in current), None)

    def close(self) -> None:
        self._grader.close()

    def _result_of(self, exercise: Exercise, quick: bool) -> ExerciseResult:
        name, file = exercise.name, self.work.modules.get(exercise.name)
        if self._still_holds(name):
            return self._known[name][1]
        cheap = [check for check in self._grader.checks(name) if check.is_cheap]
        # When checking several exercises, do not start a worker for an untouched stub.
        if len(self.exercises) > 1 and file and not self.is_started(exercise):
            what = file.name if exercise.has_main else name
            unstarted = Work(missing={name: f"{what} is not started."})
            sources = {name: file} if exercise.has_main else {}
            graded = replace(self._grader.grade(unstarted, name), sources=sources)
        elif quick and not self._tasks.get(name):
            graded = self._grader.grade(self.work, name, cheap)
        else:
            graded = grade_tasks(self._grader, self.work, name, self._tasks.get(name, ()))
        if not quick:
            self._known[name] = (self.work, graded)
        return graded

    def _still_holds(self, name: str) -> bool:
        """Whether nothing that the exercise's last result rests on has changed since."""
        if name not in self._known:
            return False
        then, now = self._known[name][0], self.work
        old, new = ((w.missing.get(name), w.unclear.get(name), w.answers) for w in (then, now))
        if old != new:
            return False
        modules = then.modules.keys() | now.modules.keys()
        # Only a module that the exercise's files mention, even indirectly, can affect its result.
        own = [each.content for each in now.answers.get(name, {}).values()]
        mentioned = (m for m in modules if any(m.rpartition(".")[2].encode() in c for c in own))
        reached = [name, *mentioned]
        for module in reached:
            if then.modules.get(module) != (file := now.modules.get(module)):
                return False
            others = modules.difference(reached)
            reached += [key for key in others if file and key.rpartition(".")[2] in file.text]
        return True
