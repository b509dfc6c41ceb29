#!/usr/bin/env bash
# Builds a cluster on three virtual servers, breaks it, and lets provision repair it.
set -euo pipefail
cd "$(dirname "$0")/.."

lab() { .venv/bin/python -m lab "$@"; }
say() { printf '\n\033[1m== %s\033[0m\n' "$*"; }

# Runs provision on the lab's network, and insists on an exit status.
expect() {
    local wanted=$1 status=0
    shift
    say "provision $*"
    lab run provision "$@" || status=$?
    [ "$status" = "$wanted" ] || { echo "expected exit $wanted, got $status" >&2; exit 1; }
}

trap 'lab down' EXIT
say "Three bare virtual servers. Kubernetes and containerd are real; the NPUs, GPUs and add-ons' programs are stand-ins."
if .venv/bin/python -c 'from lab import vendors; raise SystemExit(not vendors.available())'; then
    lab up --workers a2,nvidia
else
    say "The vendors' manifests cannot be had here, so the workers have no accelerators."
    lab up
fi
cat .lab/env.conf

expect 0 precheck
expect 0 master
expect 0 worker
expect 0 verify

say "Drift: someone turns swap on, stops kubelet and removes a label"
lab exec w1 swapon /swapfile
lab exec w2 systemctl disable --now kubelet
lab run kubectl label node w1 host-arch-
expect 3 plan
expect 0 apply --yes
expect 0 status
