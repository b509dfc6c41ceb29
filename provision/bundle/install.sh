#!/bin/sh
# Installs provision from an unpacked bundle, on a Python of its own: install.sh [FOLDER]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
target=${1:-/opt/provision}
archive=$here/python-$(uname -m).tar.gz

[ -f "$archive" ] || { echo "This bundle was not made for $(uname -m)." >&2; exit 1; }
if [ -n "$(ls -A "$target" 2>/dev/null)" ] && [ ! -e "$target/python/bin/python3" ]; then
    echo "$target holds something else. Name another folder." >&2
    exit 1
fi
mkdir -p "$target"
tar -xzf "$archive" -C "$target" --no-same-owner
"$target/python/bin/python3" -m pip --isolated install --quiet --no-index --find-links "$here/wheels" \
    --force-reinstall --no-warn-script-location --root-user-action=ignore provision
ln -s "$target/python/bin/provision" /usr/local/bin/ 2>/dev/null || true
echo "Installed $target/python/bin/provision"
