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

# ansible-test keeps its environments under HOME. With one in the checkout, our bootstrap script serves nobody else.
home=$checkout/.ansible/sanity
mkdir -p "$home/.ansible/test/cache" "$home/.config"
if [ -d ~/.config/pip ]; then ln -sfn ~/.config/pip "$home/.config/pip"; fi
cp "$checkout/tests/sanity/bootstrap_pip.py" "$home/.ansible/test/cache/get_pip_24_2.py"

version=$(python -c 'import sysconfig; print(sysconfig.get_python_version())')
HOME=$home ansible-test sanity --local --python "$version" "$@" </dev/null
