---
DOCUMENTATION:
  name: slice
  short_description: Fit a run to its share of the resolved inventory
  description:
    - Reads C(provision_fleet) and C(provision_master), which C(provision inventory --resolve) writes.
    - Returns nothing without them, and nothing for a run on every node.
  author: [The provision contributors (!UNKNOWN)]
  options:
    _terms:
      description: The group whose hosts the run converges.
      type: list
      elements: str
      required: true

EXAMPLES: |
  - name: Show what a run on the workers would add to the inventory
    ansible.builtin.debug:
      msg: "{{ query('provision.cluster.slice', 'workers') }}"

RETURN:
  _raw:
    description: The arguments of C(add_host) for each master that the run lacks, or whose variables must change.
    type: list
    elements: dict
