"""Where the `grader` command starts."""

import sys

from grader.processes import restart_as_workers_start


def main() -> None:
    if sys.argv[1:2] == ["check"] and sys.platform == "linux":
        restart_as_workers_start()
    from grader import cli

    cli.main()


if __name__ == "__main__":
    main()
