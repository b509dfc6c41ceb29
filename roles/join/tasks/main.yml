---
- name: See whether the node has to join
  provision.cluster.join:
    settings: "{{ join_settings | provision.cluster.with_texts('join') }}"
  check_mode: true
  register: join_due
  changed_when: false

- name: Make a token on the master
  provision.cluster.access:
    # Masters join one after another.
    token_lifetime: "{{ '1h' if join_settings.master | default(false) else '15m' }}"
    authorities: "{{ join_settings.master | default(false) }}"
  delegate_to: "{{ groups.masters | default([inventory_hostname], true) | first }}"
  register: join_access
  no_log: true
  when: join_due.changes | length > 0 and provision_join_line is not defined and not ansible_check_mode

- name: Join the cluster
  provision.cluster.join:
    settings: "{{ join_settings | provision.cluster.with_texts('join') }}"
    join_line: "{{ provision_join_line | default(join_access.join_line | default('')) }}"
    authorities: "{{ join_access.authorities | default('') }}"
