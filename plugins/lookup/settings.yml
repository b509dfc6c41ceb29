---
DOCUMENTATION:
  name: settings
  short_description: Gather a role's settings for its module
  description:
    - Returns the variable C(ROLE_settings) if it is set, and otherwise the role's flat variables without their prefix.
    - Adds the text of the files that the role writes, rendered from the collection's templates.
    - Fails if a variable that has no default is not set.
  author: [The provision contributors (!UNKNOWN)]
  options:
    _terms:
      description: The name of a role of this collection. The play must list that role, so that its defaults are known.
      type: list
      elements: str
      required: true

EXAMPLES: |
  - name: Show what the docker role gives its module
    ansible.builtin.debug:
      msg: "{{ lookup('provision.cluster.settings', 'docker') }}"

RETURN:
  _raw:
    description: The settings of each role.
    type: list
    elements: dict
