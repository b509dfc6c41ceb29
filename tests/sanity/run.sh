#!/usr/bin/env bash
# Builds the collection, installs it in a scratch folder, and runs `ansible-test sanity` on what was installed.
# Arguments go to ansible-test, such as `--test validate-modules`.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
export PATH="$checkout/.venv/bin:$PATH" LC_ALL=C.UTF-8
# Outside the checkout, or ansible-test would ask git which files there are, and find none.
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT

ansible-galaxy collection build --output-path "$scratch" "$checkout" </dev/null | cat
ANSIBLE_COLLECTIONS_PATH=$scratch ansible-galaxy collection install --offline "$scratch"/*.tar.gz </dev/null | cat
cd "$scratch/ansible_collections/provision/cluster"
mkdir -p tests/sanity
cp "$checkout/tests/config.yml" tests/
cp "$checkout"/tests/sanity/ignore-*.txt tests/sanity/

ansible-test sanity --local --python "$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')" "$@" </dev/null
