---
DOCUMENTATION:
  name: upkeep_program
  short_description: Pack the program of a master's timers
  description:
    - The program is made of the collection's own node code, and is the same for any settings.
  author: [The provision contributors (!UNKNOWN)]
  options:
    _input:
      description: The settings of the upkeep role.
      type: dict
      required: true

EXAMPLES: |
  program: "{{ upkeep_settings | provision.cluster.upkeep_program }}"

RETURN:
  _value:
    description: The C(program) of M(provision.cluster.upkeep), as compressed JSON in Base64.
    type: str
