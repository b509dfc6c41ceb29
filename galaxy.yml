---
namespace: provision
name: cluster
version: 0.1.0
description: Turns bare GPU and NPU servers into a Kubernetes cluster, and keeps it that way
readme: README.md
authors: [The provision contributors]
license: [Apache-2.0]
# The project has no public home yet.
repository: ""
tags: [infrastructure, linux, kubernetes]
build_ignore: [".*", "*/__pycache__", Makefile, bench, context, dist, env.conf, execution-environment.yml, lab, molecule,
               provision, pyproject.toml, requirements-dev.txt, tests]
