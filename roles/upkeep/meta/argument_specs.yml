---
argument_specs:
  main:
    short_description: Timers by which a master backs itself up and renews its certificates
    options:
      upkeep_settings:
        description: The wanted state, as `provision inventory --resolve` prints it
        type: dict
        required: true
        options:
          python:
            description: The Python that the timers run. Empty for the system's, or Ansible's if that is older than 3.7
            type: str
      provision_consent:
        description: The kinds of disruptive change that are allowed
        type: list
        elements: str
