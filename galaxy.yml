---
namespace: provision
name: cluster
version: 0.1.0
description: The roles behind provision, which turns bare GPU and NPU servers into a Kubernetes cluster
readme: README.md
authors: [The provision maintainers]
tags: [infrastructure, linux]
build_ignore: [".*", dist, lab, molecule, provision, tests, Makefile, "*.txt", "*.toml"]
