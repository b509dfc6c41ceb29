---
DOCUMENTATION:
  name: containerd_edit
  short_description: Work out containerd's new files
  description:
    - Merges our settings into the node's TOML files on the controller, since a node has no library for that.
  author: [The provision contributors (!UNKNOWN)]
  positional: settings
  options:
    _input:
      description: The C(state) that M(provision.cluster.containerd_info) returns.
      type: dict
      required: true
    settings:
      description: The settings of the containerd role.
      type: dict
      required: true

EXAMPLES: |
  edit: "{{ containerd_found.state | provision.cluster.containerd_edit(containerd_settings) }}"

RETURN:
  _value:
    description: The C(edit) of M(provision.cluster.containerd), as compressed JSON in Base64.
    type: str
