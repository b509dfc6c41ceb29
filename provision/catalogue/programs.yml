# Programs that come as archives, with a pin for each architecture.
---
cri_dockerd:
  url: github.com/Mirantis/cri-dockerd/releases/download/v0.3.25/cri-dockerd-0.3.25.{architecture}.tgz
  sha256:
    amd64: adb9b9785dc10fe49107f5d9e6a62c4271d268a214b9813f5dce251afc9d78ff
    arm64: 7eda6e815ed80ddf28095587038a8c48cb9af2060f7b45f9d8e68603c42caa67
# What runs provision where the server's own Python is too old.
python:
  version: "3.11"
  url: "github.com/astral-sh/python-build-standalone/releases/download/20260414/\
    cpython-3.11.15+20260414-{machine}-unknown-linux-gnu-install_only.tar.gz"
  sha256:
    amd64: 8b14030dd3af9ea7f7c51b4c90feb04afd8a8f45435727e67b875270bd08f3bc
    arm64: 77836944ae15b74e0b25bdc68a4703a340f2ccb684effc0f45fbd7910e1a1f39
