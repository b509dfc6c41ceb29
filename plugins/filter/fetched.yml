---
DOCUMENTATION:
  name: fetched
  short_description: Get a file onto the controller
  description:
    - Downloads a file into the cache and checks it, or cuts some images or packages out of a bundle.
  author: [The provision contributors (!UNKNOWN)]
  positional: settings, logins
  options:
    _input:
      description: A file with a C(path), or with C(urls) and a C(sha256), or the C(images) or C(packages) to cut out.
      type: dict
      required: true
    settings:
      description: A role's settings, for their C(cache), C(proxy), C(ca_bundle) and C(bundle).
      type: dict
      required: true
    logins:
      description: Whole URLs with their logins, by proxy variable or registry.
      type: dict
      required: true

EXAMPLES: |
  src: "{{ cri_dockerd_settings.archive | provision.cluster.fetched(cri_dockerd_settings, {}) }}"

RETURN:
  _value:
    description: The file's path on the controller.
    type: str
