"""The options that the converging modules share."""


class ModuleDocFragment:
    DOCUMENTATION = """
options:
  settings: {description: The wanted state., type: dict, required: true}
  consent:
    description: The kinds of disruptive change that are allowed. If a change needs another kind, the task fails.
    type: list
    elements: str
    default: []
notes:
  - Check mode and diff mode show what would change, whatever consent it needs.
"""

    LOGINS = """
options:
  logins: {description: "Whole URLs with their logins, by proxy variable or registry.", type: dict}
"""
