"""The options that the converging modules share."""


class ModuleDocFragment:
    DOCUMENTATION = """
options:
  settings: {description: The wanted state, type: dict, required: true}
  consent: {description: The kinds of disruptive change that are allowed, type: list, elements: str, default: []}
"""

    LOGINS = """
options:
  logins: {description: Whole URLs with their logins by proxy variable or registry, type: dict}
"""
