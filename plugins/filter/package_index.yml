---
DOCUMENTATION:
  name: package_index
  short_description: Read the index of a bundle's packages
  description:
    - With the index, a node works out which packages it lacks before any is sent to it.
  author: [The provision contributors (!UNKNOWN)]
  options:
    _input:
      description: The settings of the bundle_packages role.
      type: dict
      required: true

EXAMPLES: |
  index: "{{ bundle_packages_settings | provision.cluster.package_index }}"

RETURN:
  _value:
    description: The C(index) of M(provision.cluster.bundle_packages), as compressed JSON in Base64.
    type: str
