"""`grader package`."""

import tempfile
from functools import partial
from pathlib import Path

from grader.course.model import read_source
from grader.errors import GraderError
from grader.files import BUILTIN
from grader.hosting import delivery
from grader.hosting.autograders import build_gradescope, build_prairielearn
from grader.hosting.bundle import Order
from grader.hosting.pipelines import build_pipelines

_ZIP = (delivery.check_zip_place, delivery.deliver_zip)
_FOLDER = (delivery.check_folder_place, delivery.deliver_folder)


def build_package(platform: str, order: Order) -> list[str]:
    """Returns advice for staff."""
    seed = order.course.secret_seed()
    for part in ("exercises", "solutions", "templates"):
        if order.out.resolve().is_relative_to(order.course.root / part):
            raise GraderError(f"{order.out} is in the course's {part}/. Name a place outside it.")
    build = {"gradescope": build_gradescope, "prairielearn": build_prairielearn}.get(
        platform, partial(build_pipelines, platform)
    )
    check_place, deliver = _ZIP if platform == "gradescope" else _FOLDER
    check_place(order.out)
    with tempfile.TemporaryDirectory(prefix="numgrade-") as draft:
        advice = build(order, Path(draft))
        deliver(Path(draft), order.out)
    if order.stand_in_data:
        advice.append("It grades on generated images in place of CIFAR-10: not for real grades.")
    if not order.sandbox:
        advice.append("It runs submissions unconfined: they can read the solutions.")
    public_seed = BUILTIN / "solutions" / "seed.txt"
    if public_seed.is_file() and seed == read_source(public_seed).strip():
        advice.append("The built-in course's seed is public. `grader init DIR` gives you your own.")
    return advice
