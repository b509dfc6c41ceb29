---
docker-daemon-json-invalid:
  layer: runtime
  cause: Docker's daemon.json does not parse, so Docker will not survive its next restart.
  check: The file, also while Docker runs. It is left as it is, and the finding gives the line.
  fix: Correct that line by hand, then run `provision apply`.

containerd-config-invalid:
  layer: runtime
  cause: containerd's config.toml does not parse, or containerd rejects it.
  check: >-
    The file, which is left as it is. The finding gives the line. By hand: `containerd config dump`.
  fix: Correct the file by hand, then run `provision apply`.

docker-flag-conflict:
  layer: runtime
  cause: Docker refuses to start when an option is given twice, even with the same value.
  check: Whether an option is both a flag of the unit and a key of daemon.json.
  fix: Move the flag from the unit (see `systemctl cat docker`) into daemon.json.

docker-store-change-pending:
  layer: runtime
  cause: A restart of Docker would load someone's edit, and hide the images that it has now.
  check: The running data root and storage driver, against those of the next start.
  fix: Undo that edit in daemon.json or the unit, or finish the move and restart Docker yourself.

containerd-store-change-pending:
  layer: runtime
  cause: A restart of containerd would load someone's edit, and hide the images that it has now.
  check: The running data root, against that of the next start.
  fix: Undo that edit in config.toml, or finish the move and restart containerd yourself.

containerd-import-overrides:
  layer: runtime
  cause: On containerd 1.x an imported file replaces all CRI settings, so ours would not load.
  check: The files that config.toml imports.
  fix: Move their settings into config.toml, and stop importing them.

cgroup-driver-mismatch:
  layer: runtime
  cause: kubelet and the runtime manage pods' resources in different ways, so kubelet stops or pods keep restarting.
  check: Whether the running runtime and kubelet both use systemd cgroups.
  fix: >-
    `provision apply` sets both to systemd. Where containers would stop, it needs `--allow runtime-restart`.

cri-plugin-disabled:
  layer: runtime
  cause: containerd runs, but the interface that kubelet uses (CRI) is off. Docker's package ships it that way.
  check: >-
    Whether containerd serves CRI. By hand: look for `cri` under `disabled_plugins` in /etc/containerd/config.toml.
  fix: >-
    `provision apply` turns it on, and keeps the rest of the file.

runtime-version-incompatible:
  layer: runtime
  cause: The installed runtime and this kubelet have no protocol version in common.
  check: >-
    Whether it is Docker before 18.09, a Docker that refuses kubelet's API version, or containerd before 1.6. From
    Kubernetes 1.36, containerd 1.x gives a warning.
  fix: Upgrade the runtime as the finding says, or choose another with CONTAINER_RUNTIME before the node joins.

runtime-unresponsive:
  layer: runtime
  cause: Docker or containerd is running, but hangs.
  check: Whether the daemon answers in time.
  fix: See `journalctl -u docker` or `journalctl -u containerd` on the node, and restart it when its work allows.

runtime-unmanaged:
  layer: runtime
  cause: The runtime is installed, but systemd does not run it. Or kubelet uses neither Docker nor containerd.
  check: >-
    Whether it has a unit. By hand: `systemctl cat docker` or `systemctl cat containerd`.
  fix: Give it a systemd unit of that name, or remove it. A node with another runtime must be reset and join again.

runtime-not-ready:
  layer: runtime
  cause: The node has no running runtime to take the images.
  check: >-
    `provision images load` asks the runtime that kubelet uses.
  fix: Run `provision apply` first.

service-masked:
  layer: runtime
  cause: Someone has masked a service that the cluster needs, so it cannot start.
  check: >-
    The unit's state. By hand: `systemctl is-enabled NAME`.
  fix: Find out why it was masked. Then run `systemctl unmask NAME` and `provision apply`.

runtime-proxy-overridden:
  layer: runtime
  cause: >-
    `proxies` in daemon.json hides env.conf's proxy from Docker.
  check: Whether both name a proxy.
  fix: Keep the proxy in one of the two places.

runtime-config-overwritten:
  layer: runtime
  cause: Something rewrote the runtime's settings file, and dropped what the cluster needs.
  check: Whether the file has changed since provision wrote it, and lacks our settings now.
  fix: >-
    `provision apply` puts ours back and keeps the rest. Stop whatever rewrites the file, too.

existing-runtime-disrupted:
  layer: runtime
  cause: A needed change would stop containers that already run on the node.
  check: >-
    Whether a restart is due while containers run; it then waits for consent. An error if our packages would remove a
    runtime.
  fix: >-
    When those containers may stop, run `provision apply --allow runtime-restart`. A clash of packages must be settled
    by hand.

container-not-restarted:
  layer: runtime
  cause: A container that our restart of Docker, or our reboot, had stopped failed to start again.
  check: The result of `docker start` for each container that ran before.
  fix: Tell its owner. `docker start NAME` tries again, and shows the cause.

nvidia-runtime-not-default:
  layer: runtime
  cause: Containers start without NVIDIA's runtime, so neither the device plugin nor pods see a GPU.
  check: Whether that runtime is installed, and is the running daemon's default.
  fix: >-
    `provision apply` installs and selects it. Where containers would stop, it needs `--allow runtime-restart`.

ascend-runtime-missing:
  layer: runtime
  cause: Containers start without Ascend Docker Runtime, so they get neither NPUs nor the driver's libraries.
  check: Whether that runtime is installed, and is the running daemon's default.
  fix: >-
    `provision apply` installs and selects it, given ASCEND_ACCEPT_EULA=yes. Where containers would stop, it needs
    `--allow runtime-restart`.

ascend-eula-not-accepted:
  layer: runtime
  cause: Ascend Docker Runtime comes under Huawei's licence agreement, which only you can accept.
  check: Whether the runtime is due without ASCEND_ACCEPT_EULA=yes.
  fix: Read the agreement where MindCluster is published. If you agree, set ASCEND_ACCEPT_EULA=yes in env.conf.

device-access-lost:
  layer: runtime
  cause: >-
    A running pod loses its device when systemd reloads (NVIDIA), or when kubelet's static CPU policy updates it
    (Ascend).
  check: >-
    Whether a GPU's device file has no link in /dev/char. `doctor` also looks for that CPU policy beside
    `-useAscendDocker=true`.
  fix: >-
    For GPUs run `provision apply`; for NPUs give the plugin `-useAscendDocker=false`, or kubelet the CPU policy none.
    Then create the affected pods again.
