---
# The image in which AWX runs the collection. Build it with: make dist && ansible-builder build --tag provision-ee
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.19,<2.20
  ansible_runner:
    package_pip: ansible-runner>=2.4
  # The collection names its own needs, in meta/execution-environment.yml.
  galaxy:
    collections:
      - name: collections/provision-cluster-0.1.0.tar.gz
        type: file
additional_build_files:
  - src: dist/provision-cluster-0.1.0.tar.gz
    dest: collections
