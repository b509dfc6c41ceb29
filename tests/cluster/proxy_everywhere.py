"""`apply`, cut down to what the lab's light hosts can take: it locks and looks at all, and runs the role `proxy`.

Run as a program, it takes the same last words as `provision`: `--json -c FILE`.
"""

import sys
from pathlib import Path

from provision.commands.command import OnNodes
from provision.commands.running import execute
from provision.engine import playing, predicting
from provision.engine.phase import Phase
from provision.engine.phases.assess import Observe
from provision.engine.run import Run
from provision.model.options import Options
from provision.model.traits import Traits


class SetTheProxy(Phase):
    title = "Set the proxy"

    def run(self, run):
        for node in run.nodes_in_scope:
            run.outcome.steps += predicting.node_steps(run.session, node, ["proxy"])
        run.close_gates()
        playing.play(run, "nodes", run.due(["proxy"]))


if __name__ == "__main__":
    command = OnNodes(Run, [Observe(probe=False), SetTheProxy()], traits=Traits(changes_nodes=True))
    sys.exit(execute(command, Options("apply", Path(sys.argv[-1]), json=True)))
