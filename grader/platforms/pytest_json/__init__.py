"""The report of the pytest-json-report plugin, which CI tools and dashboards read."""

from grader.platforms.common.entry import Lazy, Platform

PLATFORM = Platform(exports={"pytest-json": Lazy("pytest_json.export:export")})
