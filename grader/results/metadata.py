"""What a pytest JSON report says of a check, in a test's `metadata`."""

from typing import Any

import msgspec

from grader.results.model import CheckResult


def check_metadata(check: CheckResult) -> dict[str, Any]:
    return {
        "points": check.score,
        "max_points": check.max_score,
        "status": check.status.value,
        "mistake": check.mistake,
        "hint": check.hint,
        "title": check.title,
        "task": check.task,
        "hidden": check.hidden,
        "bonus": check.bonus,
        "mended": check.mended,
        "more_mistakes": msgspec.to_builtins(check.more_mistakes),
    }
