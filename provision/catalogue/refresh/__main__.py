"""`python -m provision.catalogue.refresh`, which `make catalogue` runs."""

import argparse
import sys
from pathlib import Path

from provision.catalogue.refresh import refresh
from provision.catalogue.refresh.upstream import Upstream


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m provision.catalogue.refresh", description=refresh.__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[1], help="where the tables are")
    parser.add_argument("--mirror", default="", metavar="URL", help="ask URL/HOST/PATH in place of https://HOST/PATH")
    options = parser.parse_args()
    report = refresh(options.folder, Upstream(options.mirror))
    for title, lines in (("Changed", report.changes), ("To decide", report.news), ("Failed", report.failures)):
        if lines:
            print(f"{title}:", *lines, sep="\n  ")
    if not report.changes:
        print("Nothing changed.")
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main())
