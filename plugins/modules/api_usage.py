#!/usr/bin/python

DOCUMENTATION = """
module: api_usage
short_description: List the requests that a master has served in beta versions of the API
description:
  - They are lines of its metrics, counted since the API server started.
author: [The provision contributors (!UNKNOWN)]
"""

EXAMPLES = """
- name: See which beta APIs are still in use
  provision.cluster.api_usage:
  register: usage
"""

RETURN = """
requests: {description: The metrics' lines about beta versions., returned: success, type: list, elements: str}
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

import re

from ..module_utils.kube.kubectl import Kubectl
from ..module_utils.wrapper import answer

_BETA = re.compile(r'(?m)^apiserver_request_total\{.*version="v\dbeta\d"')


def main() -> None:
    answer(lambda module: {"requests": _BETA.findall(Kubectl().text("/metrics", 120) or "")})


if __name__ == "__main__":
    main()
