"""What the pages cost, from the results of a graded class: `python benchmarks/pages.py RESULTS`."""

import sys
import time
from pathlib import Path

from msgspec.structs import replace

from grader.course import find_course
from grader.results.folder import ResultsFolder
from grader.results.report.dashboard import write_class_pages
from grader.results.report.overview import overview
from grader.results.report.page import render_report, warm_up
from grader.results.withholding import for_student
from grader.scratch import temporary_folder


def main(results: Path) -> None:
    folder = ResultsFolder(results)
    records = [record for name in folder.recorded() if (record := folder.record(name))]
    warm_up(None)
    start, own, staff = time.process_time(), 0, 0
    for record in records:
        files = folder.stored_files(record)
        own += len(render_report(for_student(record.automatic), None))
        staff += len(render_report(record.automatic, None, staff=True, files=files))
    each = (time.process_time() - start) / len(records)
    sizes = " and ".join(f"{size / len(records) / 1000:.0f} kB" for size in (own, staff))
    print(f"A report and its staff copy: {each * 1000:.1f} ms of CPU, {sizes}")

    checks = {exercise.name: exercise.checks for exercise in records[0].automatic.exercises}
    overviews = [overview(record.automatic) for record in records]
    for size in (100, 1000, 10_000):
        students = [replace(overviews[n % len(overviews)], student=f"s{n}") for n in range(size)]
        with temporary_folder() as out:
            start = time.process_time()
            write_class_pages(ResultsFolder(out), find_course(None), students, checks, [])
            seconds, length = time.process_time() - start, (out / "index.html").stat().st_size
        print(f"A dashboard of {size:,}: {seconds:.2f} s of CPU, {length / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
