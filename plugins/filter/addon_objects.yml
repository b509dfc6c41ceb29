---
DOCUMENTATION:
  name: addon_objects
  short_description: Build an add-on's API objects
  description:
    - Fetches the add-on's manifests on the controller, and makes our edits and then the site's.
  author: [The provision contributors (!UNKNOWN)]
  positional: logins
  options:
    _input:
      description: The settings of an add-on's role.
      type: dict
      required: true
    logins:
      description: Whole URLs with their logins, by proxy variable or registry.
      type: dict
      required: true

EXAMPLES: |
  objects: "{{ calico_settings | provision.cluster.addon_objects({}) }}"

RETURN:
  _value:
    description: The C(objects) of M(provision.cluster.objects), as compressed JSON in Base64.
    type: str
