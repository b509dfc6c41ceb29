"""`python -m lab.picture COMMAND…`: what some provision commands print on the running lab, as an SVG."""

import io
import subprocess
import sys

from rich.console import Console
from rich.text import Text

from lab import nodes
from lab.cache import CHECKOUT
from lab.network import inside

WIDTH = 110
_FORMAT = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"><style>
.{unique_id}-matrix {{ font-family: monospace; font-size: {char_height}px }}
{styles}</style><defs><clipPath id="{unique_id}-clip-terminal">
<rect width="{terminal_width}" height="{terminal_height}"/></clipPath>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g></svg>
"""

if __name__ == "__main__":
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    for line in sys.argv[1:]:
        environment = nodes.environment() | {"FORCE_COLOR": "1", "COLUMNS": str(WIDTH), "TERM": "xterm"}
        done = subprocess.run(inside("provision", *line.split()), env=environment, input=b"", capture_output=True)
        printed = done.stdout.decode().replace(f"{CHECKOUT}/", "")
        console.print(Text(f"$ provision {line}", "bold green"), Text.from_ansi(printed), sep="\n")
    print(console.export_svg(title="", code_format=_FORMAT))
