DOCUMENTATION = """
module: api_usage
short_description: List the requests that a master has served in beta versions of the API
description: [They are lines of its metrics, counted since the API server started.]
"""

import re

from ..module_utils.kube.kubectl import Kubectl
from ..module_utils.wrapper import answer

_BETA = re.compile(r'(?m)^apiserver_request_total\{.*version="v\dbeta\d"')

if __name__ == "__main__":
    answer(lambda module: {"requests": _BETA.findall(Kubectl().text("/metrics", 120) or "")})
