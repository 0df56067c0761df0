"""Building the packages for Gradescope and PrairieLearn. Each builder returns advice for staff."""

import contextlib
import json
import math
import sys
import uuid
from pathlib import Path
from typing import Any, NamedTuple

from grader.errors import GraderError
from grader.files import write_whole
from grader.hosting.bundle import Order, write_bundle
from grader.hosting.plan import Plan
from grader.lms import gradescope, prairielearn
from grader.results.model import Result
from grader.text import count


class Container(NamedTuple):
    platform: str
    megabytes: int
    cores: float
    most_minutes: int
    more_memory: str


GRADESCOPE = Container(
    "Gradescope", 768, 0.5, 40, "In the assignment's Autograder Settings, raise the memory"
)
PRAIRIELEARN = Container(
    "PrairieLearn", 2048, 0.9, 10, "Have the administrator raise the grading container's memory"
)
# Students' right answers are less frugal than the reference, and wrong ones are diagnosed.
_MORE_MEMORY, _MORE_TIME = 1.25, 5
_PLATFORMS_OWN_MEGABYTES = 64
_NOTHING_GRADED = Result(student="", score=None, max_score=0, exercises=[])


def build_gradescope(order: Order, draft: Path) -> list[str]:
    unfinished = gradescope.results_json(_NOTHING_GRADED, order.hidden_visibility)
    advice = _build(order, draft, GRADESCOPE, unfinished)
    for script in ("setup.sh", "run_autograder"):
        order.render(f"gradescope/{script}", draft / script)
    return [*advice, "Upload it under Configure Autograder."]


def build_prairielearn(order: Order, draft: Path) -> list[str]:
    if not order.image:
        raise GraderError(
            "PrairieLearn grades offline, in an image of yours. Give --image the name that you "
            "will push it under, such as ACCOUNT/numgrade:1."
        )
    advice = _build(
        order, draft / "tests", PRAIRIELEARN, prairielearn.results_json(_NOTHING_GRADED)
    )
    order.render("prairielearn/run.sh", draft / "tests" / "run.sh")
    order.render("prairielearn/Dockerfile", draft / "tests" / "Dockerfile")
    order.render("prairielearn/question.html", draft / "question.html")
    order.render("prairielearn/info.json", draft / "info.json", uuid=_question_id(order.out))
    write_whole(draft / ".gitattributes", "* -text\n")
    downloads = draft / "clientFilesQuestion"
    for exercise in order.exercises:
        write_whole(downloads / exercise.stub.name, exercise.stub.read_bytes())
        if (readme := exercise.folder / "README.md").is_file():
            write_whole(downloads / f"{exercise.name}.md", readme.read_bytes())
    return [*advice, f"Build tests/Dockerfile, push it as {order.image}, and sync the course."]


def _build(order: Order, folder: Path, container: Container, unfinished: Any) -> list[str]:
    if order.minutes > container.most_minutes:
        raise GraderError(
            f"{container.platform} allows {container.most_minutes} minutes. Lower --minutes."
        )
    plan = write_bundle(order, folder)
    write_whole(folder / "unfinished.json", json.dumps(unfinished))
    advice = _measure(order, folder, plan, container)
    plan.write(folder)
    if any(
        assignment.late_percent_per_day and set(assignment.exercises) & set(order.names)
        for assignment in order.course.assignments
    ):
        advice.append(f"On {container.platform}, the late penalty of course.toml is not applied.")
    return advice


def _measure(order: Order, folder: Path, plan: Plan, container: Container) -> list[str]:
    if sys.platform != "linux":
        return ["Memory and time are measured only on Linux. Test it with the reference solutions."]
    from grader.hosting.rehearsal import rehearse

    costs = rehearse(folder, plan)
    # Whole seconds, so that the same course mostly gives the same file.
    plan.cpu_seconds = {name: math.ceil(cost.cpu_seconds) for name, cost in costs.items()}
    seconds = sum(cost.cpu_seconds for cost in costs.values())
    megabytes = max(cost.megabytes for cost in costs.values())
    return [
        f"The reference earns full marks, in {seconds:.1f} s of CPU and {megabytes:.0f} MB here.",
        *sizing_advice(container, order.minutes, seconds, megabytes),
    ]


def sizing_advice(
    container: Container, minutes: int, seconds: float, megabytes: float
) -> list[str]:
    memory = math.ceil(_MORE_MEMORY * megabytes + _PLATFORMS_OWN_MEGABYTES)
    time = math.ceil(_MORE_TIME * seconds / container.cores / 60)
    advice = []
    if memory > container.megabytes:
        advice.append(f"{container.more_memory} from {container.megabytes} MB to {memory} or more.")
    if time > container.most_minutes:
        advice.append(
            f"Slow answers may need {time} minutes on {container.cores} of a core, and "
            f"{container.platform} allows {container.most_minutes}. Package fewer exercises."
        )
    elif time > minutes:
        also = ", and raise the Autograder Timeout to match" * (container is GRADESCOPE)
        advice.append(f"Slow answers need more time: package with --minutes {time}{also}.")
    fits = f"{container.megabytes} MB and {count(minutes, 'minute')} on {container.cores} of a core"
    return advice or [f"That fits {container.platform}'s {fits}."]


def _question_id(out: Path) -> str:
    """PrairieLearn knows a question by this, so it outlasts a new package."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads((out / "info.json").read_bytes())["uuid"])
    return str(uuid.uuid4())
