---
DOCUMENTATION:
  name: with_texts
  short_description: Add the text of a role's files to its settings
  description:
    - Renders the role's templates, for a task that calls a module itself. The roles get this from their lookup.
  author: [The provision contributors (!UNKNOWN)]
  positional: role
  options:
    _input:
      description: A role's settings.
      type: dict
      required: true
    role:
      description: The role's name.
      type: str
      required: true

EXAMPLES: |
  settings: "{{ host_settings | provision.cluster.with_texts('host') }}"

RETURN:
  _value:
    description: The same settings, with C(texts) if the role has templates.
    type: dict
