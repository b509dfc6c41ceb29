"""The real ansible-builder takes our file, and finds the collection's needs. No image is built."""

import shutil

import yaml

from lab.cache import CHECKOUT
from tests import awx


def test_the_build_context_installs_the_collection_and_what_it_needs(tmp_path):
    awx.build_collection(tmp_path)
    shutil.copy(CHECKOUT / "execution-environment.yml", tmp_path)
    awx.tool("ansible-builder", "create", "--output-filename=Containerfile", cwd=tmp_path)
    steps = (tmp_path / "context/Containerfile").read_text()
    assert "COPY _build /build\nWORKDIR /build\n" in steps
    assert "introspect.py introspect" in steps

    # These are the Containerfile's own steps, outside a container.
    build, installed = tmp_path / "context/_build", tmp_path / "collections"
    awx.tool(
        "ansible-galaxy", "collection", "install", "--offline", "-r", "requirements.yml", "-p", installed, cwd=build
    )
    needs = yaml.safe_load(awx.tool("ansible-builder", "introspect", "-v0", installed, cwd=tmp_path))
    assert needs["python"] == ["tomlkit>=0.13  # from collection provision.cluster"]
    assert "openssh-clients [platform:rpm]  # from collection provision.cluster" in needs["system"]
