---
# Every finding's id, by layer from the bottom up. After an edit: python -m provision.explain > docs/findings.md

node-unreachable:
  layer: access
  cause: The node is off, its address is wrong, or something blocks SSH on the way.
  check: >-
    Whether SSH connects, through any jump host. By hand: `ssh USER@NODE true`.
  fix: Turn the node on and make `ssh` to it work from this machine. Check its address, SSH_PORT and SSH_JUMP.

ssh-key-refused:
  layer: access
  cause: The node does not accept our SSH key, or the key's file cannot be used.
  check: Whether SSH logs in with the key.
  fix: Run `provision trust`, or correct SSH_USER and SSH_KEY. If other users can read the key's file, `chmod 600` it.

ssh-host-key-changed:
  layer: access
  cause: The node was reinstalled, or another machine answers at its address.
  check: The node's SSH host key, against the one on record.
  fix: If it was reinstalled, run `ssh-keygen -R HOST`. If not, find out who answers at that address.

ssh-password-missing:
  layer: access
  cause: >-
    `provision trust` needs a password to install the key, and has none for this node.
  check: Whether a password was given for a node that does not know our key.
  fix: Run `provision trust` on a terminal, or export SSH_PASSWORD.

ssh-password-refused:
  layer: access
  cause: The password given to `provision trust` is wrong, or the node takes no passwords.
  check: Whether SSH logs in with the password.
  fix: Check SSH_USER and the password, then run `provision trust` again.

sudo-unavailable:
  layer: access
  cause: The login is not root, and sudo is missing, wants a password or does not list that user.
  check: >-
    Whether the login can become root. By hand: `sudo -n true`.
  fix: If sudo wants a password, export SUDO_PASSWORD. Else install sudo and list that user, or log in as root.

sudo-password-refused:
  layer: access
  cause: sudo does not accept the password.
  check: What sudo answers when a login other than root gives SUDO_PASSWORD.
  fix: Correct SUDO_PASSWORD in this shell's environment.

python-missing:
  layer: access
  cause: Ansible needs Python on the node, and finds none.
  check: >-
    Whether Python starts there. By hand: `python3 --version`.
  fix: Install python3 on the node, or name its path in NODE_PYTHON.

python-too-old:
  layer: access
  cause: The node's Python is too old for this ansible-core.
  check: >-
    Whether Ansible's modules run there. By hand: `python3 --version`.
  fix: For Python 3.7 or 3.8, install provision with the extra `old-nodes`. Or name a newer Python in NODE_PYTHON.

node-hung:
  layer: access
  cause: A command or a mount on the node never answers, often because a disk or file server is gone.
  check: Whether looking at the node ends in time.
  fix: See `dmesg` on the node. Bring back the server of a dead mount, or detach it with `umount -f -l PATH`.

node-locked:
  layer: access
  cause: Another provision run is changing this node.
  check: The locks that a run, and each of its steps, hold on a node. A dead holder's lock frees itself.
  fix: Wait until that run ends, then run the same command again.

lock-failed:
  layer: access
  cause: The program that holds a run's lock did not start on the node.
  check: Whether root can run Python there over SSH, and write to /run.
  fix: Correct what the evidence names, then run the same command again.

system-unsupported:
  layer: host
  cause: The operating system or CPU is not one of those in docs/systems.md.
  check: /etc/os-release, the CPU, systemd and the package manager. A relative of a listed system gives only a warning.
  fix: Use a listed system that boots with systemd, on x86-64 or arm64.

kernel-unsupported:
  layer: host
  cause: The kernel does not suit this release of Kubernetes.
  check: >-
    `uname -r` against the release's minimum. From Kubernetes 1.35, cgroup v1 gives a warning.
  fix: Upgrade the kernel, or change K8S_VERSION. For cgroup v2, boot with `systemd.unified_cgroup_hierarchy=1`.

master-too-small:
  layer: host
  cause: The master has less than kubeadm asks for.
  check: Whether a new master has under 2 CPUs or 1700 MB. KUBEADM_IGNORE_PREFLIGHT makes it a warning.
  fix: Give it more, or add NumCPU or Mem to KUBEADM_IGNORE_PREFLIGHT.

swap-enabled:
  layer: host
  cause: kubelet refuses to start with swap on. Swap that was only switched off by hand comes back at boot.
  check: >-
    Whether swap is on (`swapon --show`), or would return at boot. An error if free memory cannot take the swapped
    pages.
  fix: >-
    `provision apply` turns it off for good. If memory is short, stop some of the node's work first.

br-netfilter-missing:
  layer: host
  cause: Without certain kernel modules and settings, pods cannot reach services or DNS.
  check: >-
    Whether a module or sysctl is missing, now or at boot. By hand: `sysctl net.bridge.bridge-nf-call-iptables
    net.ipv4.ip_forward`.
  fix: >-
    `provision apply` sets them, now and at boot.

selinux-enforcing:
  layer: host
  cause: An enforcing SELinux can deny the cluster's pods the host files that they need.
  check: >-
    Whether SELinux enforces, now or at boot. By hand: `getenforce`.
  fix: >-
    `provision apply --allow selinux` makes it permissive. SELINUX=keep leaves it to you.

clock-skew:
  layer: host
  cause: The nodes disagree about the time, so a new certificate or token can look invalid.
  check: >-
    Each clock against the master's: a warning over 10 seconds, an error over 60. By hand: `date -u`.
  fix: Synchronise both, as with `timedatectl set-ntp true`. A jump in time can disturb running jobs.

hostname-uppercase:
  layer: host
  cause: The hostname is not a valid node name, for example because it has capitals.
  check: The hostname of a node that has not joined and is given no name.
  fix: Nothing. The node gets a valid name, and the host keeps its own.

node-identity-duplicate:
  layer: host
  cause: Two machines look like one to the cluster, usually because one is a clone.
  check: Whether a name is taken (an error), or nodes share a machine-id, product UUID or MAC address.
  fix: >-
    Name each node in env.conf, or with `--node-name`. On a clone, empty /etc/machine-id and reboot, and give it its own
    UUID and MAC address.

disk-pressure-image-gc:
  layer: host
  cause: On a nearly full disk kubelet deletes images and evicts pods. An offline node cannot pull those images again.
  check: >-
    Whether `/` or a data folder is 85% full, counting 3 GB for the install, or has under 5% of its inodes free.
    `doctor` also reads the Node's DiskPressure.
  fix: >-
    Free some space, then run `provision apply` to restore the cluster's images. For a new node, set DATA_DIR to a
    larger disk.

disk-full:
  layer: host
  cause: A disk had no room for a file. The file that was being replaced is as it was.
  check: >-
    The result of each write. By hand: `df -h` and `df -i`.
  fix: Free some space, then run the same command again.

data-mount-absent:
  layer: host
  cause: A filesystem in /etc/fstab is not mounted, so the node may look bare while its cluster is on that disk.
  check: >-
    Entries without `noauto` that hold Kubernetes' or the runtime's data. Before a cluster is founded, every local one.
  fix: Mount it. If it is gone for good, take it out of /etc/fstab.

reboot-failed:
  layer: host
  cause: A node did not come back within 30 minutes of `--reboot`.
  check: Whether it answers over SSH with a new boot id, and systemd has finished starting.
  fix: Look at its console. Once it is up, run the same command again.

firewall-blocks-cluster:
  layer: host
  cause: A firewall drops traffic that the nodes must exchange.
  check: >-
    Whether ufw or firewalld lacks our rules, a stopped firewalld returns at boot, iptables drops input, or the master's
    port 6443 is out of reach.
  fix: >-
    For ufw and firewalld, run `provision apply --allow firewall`. Elsewhere allow TCP 6443, 10250 and 179, IP protocol
    4 and the pod range between the nodes.

default-route-missing:
  layer: host
  cause: With no default route, the node cannot reach the cluster's service addresses.
  check: >-
    The node's routes. By hand: `ip route show default`.
  fix: >-
    Add one, even if it leads nowhere: `ip route add default dev INTERFACE`.

bridged-guests-at-risk:
  layer: host
  cause: Loading `br_netfilter` sends bridged traffic through iptables, which can cut off the host's virtual machines.
  check: Whether the host has vnet or tap links while that module is not loaded.
  fix: >-
    Allow their traffic first: `iptables -I FORWARD -m physdev --physdev-is-bridged -j ACCEPT`.

ascend-user-conflict:
  layer: host
  cause: MindCluster runs as `hwMindX` with uid 9000, and this node uses the name or the number differently.
  check: >-
    Whose uid 9000 is. By hand: `getent passwd 9000 hwMindX`.
  fix: Renumber with `usermod --uid`, so that 9000 is `hwMindX`'s or free.

package-repo-unusable:
  layer: sources
  cause: The package source is out of reach, lacks the pinned version or has no valid signature.
  check: Whether apt or dnf can get the pinned version from the source.
  fix: >-
    Set MIRROR or PACKAGE_MIRROR to a source that has it, or choose another K8S_VERSION. With no route out, use BUNDLE.

system-repo-unreachable:
  layer: sources
  cause: One of the node's own package sources does not answer, and may hold packages that it needs.
  check: Whether that source's server answers the node. Only a warning.
  fix: Correct the node's package sources, or set HTTP_PROXY or BUNDLE.

package-install-failed:
  layer: sources
  cause: apt or dnf could not install a package.
  check: How the install ended. The evidence has the program's own words.
  fix: Make installing packages work on that node, then run the same command again.

package-manager-busy:
  layer: sources
  cause: Another program, often an automatic update, has held the package manager for ten minutes.
  check: Which processes hold the locks of dpkg and apt, or of dnf.
  fix: Let it finish, then run the same command again.

registry-unreachable:
  layer: sources
  cause: No registry that should hold an image answers the node.
  check: Each node tries the registries that it needs by each route. The message tells DNS, refusal and time-out apart.
  fix: Correct the node's DNS or route, or set HTTPS_PROXY, MIRROR or IMAGE_REGISTRY. With no route out, use BUNDLE.

pause-image-unreachable:
  layer: sources
  cause: Every pod starts from a small image named pause. The runtime has its own setting for it, and cannot get it.
  check: Whether a registry answers for that image. `doctor` also reads why pods do not start.
  fix: Set MIRROR or IMAGE_REGISTRY to a registry that the node reaches, then run `provision apply`.

mirror-path-mismatch:
  layer: sources
  cause: The registry answers, but lacks an image under that exact name. Mirrors often file CoreDNS under another path.
  check: Whether any registry has each exact reference that `provision images` lists.
  fix: Copy the images there under exactly those names, or change IMAGE_REGISTRY or MIRROR.

mirror-passed-over:
  layer: sources
  cause: An earlier mirror could not give an image, so a later one is used.
  check: Each mirror in order. This is a note, and its evidence says what the earlier ones lacked.
  fix: Nothing.

image-wrong-architecture:
  layer: sources
  cause: The image was built for another CPU, so its programs cannot run on this node.
  check: >-
    Whether the registry or archive has the image for the node's CPU. `doctor` also looks for `exec format error` in
    failing pods.
  fix: Get the image for this CPU. Copy every architecture to a mirror, as `provision bundle push` does.

image-in-wrong-store:
  layer: sources
  cause: Docker has the image, but kubelet uses containerd, which keeps its own images.
  check: Whether an image that cannot be pulled is in Docker's store.
  fix: Run `provision images load NAME`.

image-pull-failed:
  layer: sources
  cause: The runtime could not pull an image that the cluster needs.
  check: How the pull ended. The evidence has the runtime's own words.
  fix: Check MIRROR, IMAGE_REGISTRY and the proxy with `provision precheck`, then run the same command again.

image-build-failed:
  layer: sources
  cause: Docker could not build a MindCluster image from the vendor's zip.
  check: How the build ended. The evidence has Docker's own words.
  fix: Correct what the evidence names, then run the same command again.

image-archive-unreadable:
  layer: sources
  cause: The archive is in OCI format, which Docker before 25 cannot load.
  check: >-
    `provision images load` compares the archive's format with the node's Docker.
  fix: >-
    Convert it: `skopeo copy oci-archive:FILE docker-archive:NEW:NAME:TAG`.

registry-plain-http:
  layer: sources
  cause: The registry speaks only plain HTTP, and the runtime insists on HTTPS.
  check: Whether such a registry is declared insecure. `doctor` also reads why pulls fail.
  fix: If you trust the network, add it to INSECURE_REGISTRIES and run `provision apply`.

registry-login-needed:
  layer: sources
  cause: The registry wants a login, or refuses the one that it got.
  check: The registry's answer to the node. `doctor` also reads why pulls fail.
  fix: Give the login in REGISTRY_LOGINS, then run `provision apply`.

registry-logins-invalid:
  layer: sources
  cause: kubelet's `config.json`, which holds registry logins, does not parse.
  check: Whether it is a JSON object with `auths`. It is left as it is.
  fix: Correct or remove the file, then run the same command again.

proxy-login-refused:
  layer: sources
  cause: The proxy wants a login, or refuses the one that it got.
  check: The proxy's answer when the node asks it for a source.
  fix: Write it as `HTTP_PROXY='http://user:password@host:port'`, in single quotes, and HTTPS_PROXY likewise.

certificate-untrusted:
  layer: sources
  cause: A source's certificate does not verify, often because a proxy signs all traffic anew.
  check: The TLS connection from the node to each source.
  fix: If you trust the issuer, name its certificate in CA_BUNDLE and run `provision apply`.

runtime-proxy-missing:
  layer: sources
  cause: The runtime pulls images by itself, and does not see the proxy that your shell uses.
  check: Whether the runtime lacks the proxy that env.conf or the node has.
  fix: Set HTTPS_PROXY in env.conf, then run `provision apply`.

no-proxy-incomplete:
  layer: sources
  cause: Traffic for the cluster or a local source goes to the proxy, which cannot deliver it.
  check: >-
    Whether a source answers only directly. `doctor` also tests the running containerd's NO_PROXY against the API's
    service address.
  fix: >-
    `provision apply` completes the runtime's NO_PROXY.

download-failed:
  layer: sources
  cause: A manifest or a vendor's file could not be fetched or stored on this machine.
  check: Whether the file can be had with its pinned checksum.
  fix: Set HTTPS_PROXY or FILE_MIRROR, or use BUNDLE. If it could not be stored, make room beside env.conf.

manifest-invalid:
  layer: sources
  cause: A manifest or patch does not parse.
  check: Each such file, before anything in it is applied.
  fix: Correct or replace the file that the finding names.

vendor-package-invalid:
  layer: sources
  cause: A vendor's zip or archive is damaged, or is some other file.
  check: Whether it unpacks and holds what it should.
  fix: Download it again.

bundle-invalid:
  layer: sources
  cause: The bundle is unreadable, damaged or unsafe, or a newer provision made it.
  check: >-
    Its contents and their checksums. By hand: `provision bundle verify FILE`.
  fix: Copy it again, or make it again. For a newer bundle, install the provision inside it.

bundle-unsuitable:
  layer: sources
  cause: The bundle was made for other nodes or settings.
  check: Whether it lacks a node's platform, version or files.
  fix: Run `provision bundle create` with this env.conf, and a `--platform` for each kind of node.

bundle-failed:
  layer: sources
  cause: >-
    `provision bundle create` or `push` could not get or send something.
  check: How each download and upload ended.
  fix: Correct what the evidence names, then run the same command again.

accelerator-unknown:
  layer: pci
  cause: The vendor, the chip or the kind of server is not certain, and provision does not guess.
  check: >-
    The PCI devices and the board, against the catalogue. By hand: `lspci -nn`.
  fix: >-
    Set the override that the finding names: ACCELERATOR, ASCEND_CHIP or ACCELERATOR_TYPE.

nvidia-driver-unavailable:
  layer: driver
  cause: No NVIDIA driver works here. A virtual machine may have no real GPU, or a new kernel may lack the module.
  check: >-
    The PCI bus, the kernel module, /dev/nvidia0 and `nvidia-smi`, in turn. The finding names the first missing layer.
  fix: >-
    With no GPU on the bus, pass one through or keep GPU pods off this node. Else repair the driver, or set
    NVIDIA_DRIVER and run `provision apply --allow driver-install`.

ascend-driver-unavailable:
  layer: driver
  cause: No Ascend driver works here, or the machine has no NPU.
  check: The PCI bus, then `npu-smi info`. The finding names the first missing layer.
  fix: >-
    With no NPU on the bus, fit one or correct ACCELERATOR. Else repair the driver, or set ASCEND_DRIVER and run
    `provision apply --allow driver-install`.

nouveau-loaded:
  layer: driver
  cause: Another module, nouveau or nova_core, holds the GPUs, so NVIDIA's cannot load.
  check: >-
    Which module drives each GPU. By hand: `lspci -k -d 10de:`.
  fix: Set NVIDIA_DRIVER, which also bans it. Or blacklist it yourself, rebuild the initramfs and reboot.

nvidia-driver-library-mismatch:
  layer: driver
  cause: An update changed the driver's libraries, while the old kernel module is still loaded.
  check: Whether `nvidia-smi` reports a version mismatch. /proc/driver/nvidia/version shows what is loaded.
  fix: >-
    Move work off the node with `kubectl drain` and reboot it. Then hold the driver's packages against automatic
    updates.

nvidia-fabric-manager-down:
  layer: driver
  cause: >-
    GPUs joined by NVSwitches need the fabric manager. Without it CUDA fails with error 802, though `nvidia-smi` works.
  check: >-
    Whether a server with NVSwitches has one running. By hand: `systemctl status nvidia-fabricmanager`.
  fix: >-
    `provision apply` starts a stopped one. If there is none, install it at exactly the driver's version.

accelerator-tool-hung:
  layer: driver
  cause: The vendor's tool does not answer, which usually means a stuck driver or device.
  check: Whether `nvidia-smi`, `npu-smi` or `hccn_tool` ends within 18 seconds.
  fix: See `dmesg` on the node; a reboot often helps. To go on without its devices, set ACCELERATOR to none for it.

accelerator-unhealthy:
  layer: driver
  cause: A device is sick, or has dropped out.
  check: How many of the devices found are healthy by the vendor's tool.
  fix: >-
    See `nvidia-smi` or `npu-smi info`, and `dmesg`, on the node. If a reboot does not help, have the device serviced.

reboot-required:
  layer: driver
  cause: A new driver or firmware takes effect only at boot.
  check: Whether provision installed a driver during this boot that does not work yet, or is Ascend's.
  fix: Reboot the node when its work allows, then run `provision apply`.

driver-version-unsupported:
  layer: driver
  cause: The driver does not suit the add-ons, or the firmware does not suit the driver.
  check: The driver's version against MindCluster or the GPU plugin, and Ascend's firmware against the driver.
  fix: Install the driver or firmware that the finding names, or set MINDCLUSTER_VERSION to a release that suits.

driver-package-mismatch:
  layer: driver
  cause: The driver or firmware package is for another CPU.
  check: The architecture in the package's name, against `uname -m`.
  fix: Name this machine's package in ASCEND_DRIVER or ASCEND_FIRMWARE.

vendor-install-failed:
  layer: driver
  cause: The vendor's installer failed.
  check: How it ended. The evidence has its own words.
  fix: Correct what the evidence names, then run the same command again.

ascend-dcmi-permissions:
  layer: driver
  cause: Someone other than root could replace the driver's DCMI library, so the device plugin refuses to load it.
  check: The owner and mode of the library and of each folder above it.
  fix: Run `chown root` and `chmod go-w` on the paths that the finding names.

ascend-device-busy:
  layer: driver
  cause: A container or process outside Kubernetes holds an NPU, so a pod that gets it may fail.
  check: >-
    Who holds the devices. By hand: `npu-smi info`.
  fix: >-
    Ask its owner to stop it, or cordon the node; provision never stops it. A new node stays cordoned until you give
    `--allow shared-devices`.

nvidia-device-busy:
  layer: driver
  cause: A container or process outside Kubernetes holds a GPU, and Kubernetes counts that GPU as free.
  check: >-
    Who holds the devices. By hand: `nvidia-smi`.
  fix: >-
    Ask its owner to stop it, or cordon the node; provision never stops it. A new node stays cordoned until you give
    `--allow shared-devices`.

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

service-failed:
  layer: kubelet
  cause: kubelet, the runtime or another service that the node needs has stopped or will not start.
  check: The service's state. The evidence has its own words, from the journal.
  fix: Correct what `journalctl -u NAME` shows on the node, then run `provision apply`.

node-not-ready:
  layer: kubelet
  cause: The node's kubelet has stopped reporting, or reports that it cannot run pods.
  check: >-
    The Node's Ready condition. By hand: `kubectl describe node NAME`.
  fix: Run `provision plan`. If it shows nothing, see `journalctl -u kubelet` on the node.

node-not-registered:
  layer: kubelet
  cause: >-
    The node has joined, but the cluster has no Node for it. kubelet may not reach the API, or someone deleted the Node.
  check: Whether `kubectl get nodes` lists it.
  fix: See `journalctl -u kubelet` on the node, then run `provision apply`.

node-not-listed:
  layer: kubelet
  cause: The cluster has a node that env.conf does not list.
  check: The cluster's Nodes, against MASTERS and WORKERS. This is a note.
  fix: It is left alone. List it to have provision manage it, or take it out with `provision remove`.

node-pressure:
  layer: kubelet
  cause: The node is short of memory or process ids, so kubelet evicts pods.
  check: >-
    The Node's MemoryPressure and PIDPressure conditions. By hand: `kubectl describe node NAME`.
  fix: Find what uses them up with `top` on the node. Stop it, or give its pods limits.

drain-failed:
  layer: kubelet
  cause: Pods did not leave a node in time, usually because a disruption budget allows no eviction.
  check: >-
    Whether the drain ends within DRAIN_SECONDS. By hand: `kubectl get pdb -A`.
  fix: Add a replica or relax the budget, or raise DRAIN_SECONDS. The node is uncordoned and otherwise untouched.

rollout-stopped:
  layer: kubelet
  cause: A change that interrupts work failed on one batch of nodes, so the later ones were spared.
  check: Each batch's drain, change and health.
  fix: Correct the error on that node, then run the same command again. It also lifts any cordon of ours.

node-ip-wrong:
  layer: kubelet
  cause: >-
    The cluster knows the node by the wrong address, which is common with several network cards. Logs and `kubectl exec`
    then fail.
  check: >-
    Whether an address is not the node's, is used twice, or differs from the one it advertises. By hand: `kubectl get
    nodes -o wide`.
  fix: >-
    Set NODE_IP for that node (HOST_IP on a local master), then run `provision apply`. A control plane cannot move, so
    give it its old address back.

image-collection-off:
  layer: kubelet
  cause: kubelet shares Docker's store with other people's images, so provision keeps it from deleting any.
  check: Whether that store holds such images. This is a note.
  fix: >-
    Watch the node's disk yourself: kubelet evicts no pods for space there.

verify-node-failed:
  layer: kubelet
  cause: A node has not joined or is not Ready, so no pod was tried on it.
  check: >-
    `provision verify` reads each Node's state.
  fix: Run `provision doctor`, or see `journalctl -u kubelet` on the node.

api-server-down:
  layer: control-plane
  cause: The API server, which everything in the cluster talks to, does not answer.
  check: >-
    A request to it. By hand: `kubectl get --raw /readyz`.
  fix: >-
    On the master, see `journalctl -u kubelet` and the logs under `/var/log/pods/kube-system_*`. From elsewhere, check
    that its port 6443 is within reach.

api-request-failed:
  layer: control-plane
  cause: The API server refused a request, or dropped it.
  check: How kubectl ended. The evidence has its own words.
  fix: Correct what the evidence names, then run the same command again.

certificates-expired:
  layer: control-plane
  cause: >-
    The cluster's parts prove who they are with certificates, most of which last one year. After that they refuse
    each other.
  check: >-
    The end dates on each node's disk, kubelet's included: an error once expired, a warning within 30 days.
    `provision certs` lists them.
  fix: Run `provision certs renew`. It also works after they have expired.

control-plane-missing:
  layer: control-plane
  cause: There is no cluster yet to join or to test.
  check: Whether a master holds one.
  fix: Run `provision master` first.

control-plane-incomplete:
  layer: control-plane
  cause: A file that starts one of the control plane's pods is gone or unreadable.
  check: The static pods' files in /etc/kubernetes/manifests on the master.
  fix: >-
    Put the file back, or write it anew with `kubeadm init phase control-plane` or `phase etcd`, giving the cluster's
    own settings.

control-plane-proxy-leak:
  layer: control-plane
  cause: The control plane inherited a proxy from the shell that ran kubeadm, so its calls to webhooks go astray.
  check: >-
    Whether an existing control plane has proxy variables. Ours never gets any. By hand: `grep -i proxy
    /etc/kubernetes/manifests/*`.
  fix: >-
    Delete those variables from the files in /etc/kubernetes/manifests on each master. Each pod then restarts, the API
    server too.

kubeadm-leftover-state:
  layer: control-plane
  cause: Something from another cluster is in the way, and `apply` never resets a node.
  check: >-
    Whether a node holds part of another cluster, a needed port is in use, or nodes belong to a cluster that no
    master has.
  fix: >-
    Check MASTERS and WORKERS, and free any port that is named. A lost master takes `provision restore`. If the old
    cluster is of no more use, `provision reset --limit NODE` clears the node.

kubeadm-failed:
  layer: control-plane
  cause: kubeadm could not found the cluster or join the node.
  check: How it ended. The evidence has its own words.
  fix: Correct what the evidence or `journalctl -u kubelet` names, then run the same command again.

partial-run-blocks-rerun:
  layer: control-plane
  cause: A `kubeadm init` or `join` that provision started was cut short, and the node is half built.
  check: Whether the node records such a step as unfinished.
  fix: >-
    `provision apply` finishes it, with no reset.

join-token-expired:
  layer: control-plane
  cause: The cluster rejects the join token. A line from `provision master` lasts two hours.
  check: >-
    The token of the join line, or the one that a half-joined kubelet still uses. By hand: `kubeadm token list` on the
    master.
  fix: Run `provision apply`, which makes a new token. In local mode, get a new line from `provision master`.

join-token-failed:
  layer: control-plane
  cause: The master could not make a join token.
  check: How that step ended. `kubeadm token create` on the master shows the cause.
  fix: Correct any error on the master, then run the same command again.

join-line-mismatch:
  layer: control-plane
  cause: The cluster at the join line's address is not the one that printed the line.
  check: The cluster's CA, against the hash in the line.
  fix: Get a new line from `provision master`.

setting-immutable:
  layer: control-plane
  cause: env.conf asks for something that `apply` does not change in a built cluster.
  check: The version, the ranges, the runtime and node names, against those that the cluster has.
  fix: >-
    Set the key to the value that the finding gives, or remove it. A newer version takes `provision upgrade`; a
    node's runtime takes `provision remove`, then `apply`; a range takes a new cluster.

masters-even:
  layer: control-plane
  cause: >-
    etcd works while more than half of its members do, so an even number outlasts no more failures than one fewer.
  check: The number of entries in MASTERS. This is a warning.
  fix: Use one master, three or five.

etcd-member-stale:
  layer: control-plane
  cause: kubeadm joins no master while etcd counts a member that is down.
  check: etcd's members, against the masters that are about to join and those that do not answer.
  fix: Run `provision remove` for the master that is gone, then `provision apply`.

etcd-quorum-at-risk:
  layer: control-plane
  cause: Taking that master away would leave half of etcd's members, or fewer, healthy. The cluster would stop.
  check: Each member's own health, asked just before the change.
  fix: Bring the others back, or remove the dead one first. If most are gone for good, run `provision restore`.

etcd-request-failed:
  layer: control-plane
  cause: etcd refused a request, or did not answer.
  check: The answer of the etcd on the master that serves the run.
  fix: See its log under /var/log/pods there, then run the same command again.

api-vip-unusable:
  layer: control-plane
  cause: keepalived can move only a free address, and only within one subnet.
  check: Whether API_VIP is in every master's subnet, and whether something that is not ours answers there.
  fix: Choose a free address. For a load balancer that exists already, use API_ENDPOINT.

api-move-blocked:
  layer: control-plane
  cause: The API endpoint has to move, and kube-proxy would fail on a node that does not move with it.
  check: Whether the run reaches every Node of the cluster.
  fix: >-
    List every node in env.conf, bring back or remove those that are down, and run `provision apply` without
    --limit.

api-endpoint-unreachable:
  layer: control-plane
  cause: The new API endpoint does not lead to this cluster's API servers, so the node keeps the old one.
  check: A request from the node to the endpoint, verified against the cluster's authority.
  fix: Make the load balancer pass TCP through to port 6443 of the masters, and open the way to it.

remove-refused:
  layer: control-plane
  cause: The node is unknown, belongs to another cluster, or is one that the cluster cannot do without.
  check: The name against env.conf, the Nodes and etcd's members, and whether another master remains.
  fix: Follow the finding. The last master goes with `provision reset`.

volume-busy:
  layer: kubelet
  cause: A pod's volume could not be unmounted, so the node's clean-up stopped before it deleted anything.
  check: The result of `umount` for each mount under kubelet's folder.
  fix: End the program that uses it, or bring its server back. Then run the same command again.

renewal-impossible:
  layer: control-plane
  cause: New certificates need the authority's key, and an authority that is still valid.
  check: Whether a master in this run holds ca.key, and the authorities' end dates.
  fix: >-
    Run it on the master or in fleet mode. An expired authority must be replaced as Kubernetes' manual describes.

backup-unsupported:
  layer: control-plane
  cause: The cluster uses an external etcd or authority, which provision does not back up.
  check: The master's static pods, its ca.key, and kubeadm's ConfigMaps.
  fix: Back it up with its own tools. `upgrade` then takes --skip-check backup-unsupported.

backup-incomplete:
  layer: control-plane
  cause: Secrets are encrypted with a key that the backup does not hold, or that a restore would not use.
  check: The API server's --encryption-provider-config, against /etc/kubernetes and kubeadm's stored settings.
  fix: Keep that file under /etc/kubernetes, and give the flag in the ConfigMap kubeadm-config.

backup-invalid:
  layer: control-plane
  cause: The file is damaged, is no backup, or comes from a newer provision.
  check: Its format number and every checksum, before any node is contacted.
  fix: Use another copy, or upgrade provision.

restore-refused:
  layer: control-plane
  cause: A restore must stop every master's etcd, and needs a master to rebuild.
  check: Whether all of MASTERS answer, and none of them is a worker.
  fix: Take masters that are gone for good out of MASTERS.

restore-other-cluster:
  layer: control-plane
  cause: The master holds another cluster than the one that the backup is of.
  check: Its authority, against the backup's.
  fix: >-
    Check MASTERS and the file. To replace that cluster, give --skip-check restore-other-cluster; its data is kept.

restore-unfinished:
  layer: control-plane
  cause: A restore was cut short, and `apply` would found an empty cluster in its place.
  check: The note that a restore keeps on each master.
  fix: Run `provision restore` again.

upgrade-refused:
  layer: control-plane
  cause: The upgrade would go backwards, leave a node too far behind, or not fit on a disk.
  check: The versions of env.conf, the masters and every kubelet; kubelet's own flags; the room for Docker's images.
  fix: Follow the finding. No node has been changed for that version.

upgrade-unfinished:
  layer: control-plane
  cause: An upgrade was cut short or left a node out, and `apply` would replace its kubelet with no drain.
  check: The masters' versions, each kubelet's, and the note that an upgrade keeps.
  fix: Run `provision upgrade`.

kubernetes-end-of-life:
  layer: control-plane
  cause: This release of Kubernetes gets no more security fixes.
  check: Its end date, when a newer release is recommended.
  fix: For a new cluster, set K8S_VERSION to the release that the finding names.

cluster-not-ready:
  layer: control-plane
  cause: Nodes or add-ons did not become ready in time after a run.
  check: Their state at the end of the wait. The evidence lists what was not ready.
  fix: Run `provision doctor`, correct what it finds, then run the same command again.

cidr-overlap:
  layer: network
  cause: Addresses for pods or services are also in use elsewhere, so traffic goes to the wrong place.
  check: >-
    Whether a range overlaps the other, or a node's networks, routes, name servers, proxies, registries or NPU
    addresses. Calico's pools must lie in the pod range.
  fix: >-
    Before the install, set POD_CIDR or SERVICE_CIDR to a free range, or remove the key. Afterwards they are fixed, so
    renumber the other network.

calico-wrong-interface:
  layer: network
  cause: Calico, the pod network, picks the wrong network card, so pods cannot reach other nodes.
  check: >-
    Whether, by Calico's rules, IP_AUTODETECTION_IFACE selects the node's address. `doctor` also compares the address
    that Calico took.
  fix: Remove IP_AUTODETECTION_IFACE, or make it match the right card on every node. Then run `provision apply`.

calico-mtu-too-large:
  layer: network
  cause: Pods send packets too large for the network between the nodes. Small requests work, and large ones hang.
  check: Whether the pods' MTU and the tunnel fit the narrowest link, and the path that unfragmented pings find.
  fix: Set CALICO_MTU to the value that the finding gives, and run `provision apply`. Then create existing pods again.

cni-leftover:
  layer: network
  cause: An earlier pod network left settings behind, which the runtime uses in place of Calico's.
  check: >-
    Whether /etc/cni/net.d has a file of flannel's or one that sorts before Calico's, or the links cni0 or flannel.1
    exist.
  fix: If nothing uses them, move those files out of /etc/cni/net.d and remove the links with `ip link delete NAME`.

coredns-loop:
  layer: network
  cause: The cluster's DNS is told to ask a loopback address, which is itself, and so it crashes.
  check: >-
    Whether pods would get a loopback name server, or none. A run repairs it when the servers behind the stub are known.
  fix: Put the site's real name servers in a file on the node, name it in RESOLV_CONF and run `provision apply`.

pod-network-foreign:
  layer: network
  cause: Someone else installed the pod network.
  check: Whether the cluster's pod network is ours. This is a note.
  fix: >-
    Nothing. It is left alone, and Calico's keys in env.conf do not reach it. Replacing it by our Calico cuts pods off
    for a while: delete its DaemonSet and run `provision apply`. Unless it was Calico, first remove its file from
    /etc/cni/net.d and its links on every node, and afterwards create the pods again.

npu-addresses-mismatch:
  layer: network
  cause: NPU_ADDRESSES does not have one address for each NPU.
  check: The number of addresses, against the NPUs that the driver lists.
  fix: Give one for each in that node's NPU_ADDRESSES.

npu-link-down:
  layer: network
  cause: An NPU's own network port has no link, so jobs across nodes cannot use it.
  check: >-
    Each port that has or is due an address. By hand: `hccn_tool -i N -link -g`.
  fix: Check its cable, optical module and switch port. `hccn_tool -i N -optical -g` shows the module.

verify-dns-failed:
  layer: network
  cause: A pod could not look up a service's name.
  check: >-
    `provision verify` resolves a service from a pod on each node.
  fix: See the pods of CoreDNS in `kubectl get pods -n kube-system`, and whether traffic between nodes passes.

verify-traffic-failed:
  layer: network
  cause: A pod could not reach a pod on another node.
  check: >-
    `provision verify` fetches a page from a pod on the next node.
  fix: See calico-node on both nodes, and any firewall between them.

verify-npu-ping-failed:
  layer: network
  cause: An NPU's port does not reach its counterpart on another node.
  check: >-
    `provision verify` pings the same port of the next node with that chip.
  fix: Check NPU_ADDRESSES, the links and the switch.

verify-npu-tls-failed:
  layer: network
  cause: NPU ports whose TLS settings differ cannot connect, though they answer pings.
  check: >-
    `provision verify` compares the TLS switch of all addressed ports. By hand: `hccn_tool -i N -tls -g`.
  fix: Give every port the same TLS setting with `hccn_tool`.

accelerator-label-mismatch:
  layer: plugin
  cause: Labels decide where device plugins and jobs run, and a node's labels do not match.
  check: >-
    Each Node's labels, against its hardware and what plugins and waiting pods select. By hand: `kubectl get nodes
    --show-labels`.
  fix: >-
    `provision apply` labels the nodes by their hardware. If a job selects the wrong label, correct its nodeSelector.

device-plugin-missing:
  layer: plugin
  cause: The node's devices work, but no device plugin runs there to tell Kubernetes about them.
  check: >-
    Whether a node with a working driver has a plugin pod. By hand: `kubectl get pods -A -o wide`.
  fix: Run `provision apply`. If the plugin is someone else's, see that it tolerates the node's taints.

device-not-offered:
  layer: plugin
  cause: The device plugin runs, but kubelet offers none of the node's devices.
  check: >-
    The Node's allocatable resources, beside a ready plugin and healthy devices. By hand: `kubectl describe node NAME`.
  fix: Read `kubectl logs` of the plugin's pod on that node. Then delete that pod, so that a new one registers.

gpu-plugin-conflict:
  layer: plugin
  cause: Two device plugins would offer the same GPUs, which makes their count unreliable.
  check: Whether two run, or someone else installed one, in which case ours is left out.
  fix: Keep one plugin on each node, and delete the other's DaemonSet. For GPU_SHARING to apply, keep ours.

reserved-devices-unsupported:
  layer: plugin
  cause: The plugin cannot keep RESERVED_DEVICES from pods, or the node has no such device.
  check: RESERVED_DEVICES, against the chosen plugin and the node's devices.
  fix: For GPUs, set GPU_SHARING=hami and use the numbers that `nvidia-smi -L` prints. Otherwise keep the node cordoned.

addon-version-unsupported:
  layer: plugin
  cause: No chosen MindCluster or Volcano suits this Kubernetes.
  check: Their versions, against the catalogue.
  fix: Use the combination that the finding gives, in MINDCLUSTER_VERSION, K8S_VERSION or VOLCANO.

master-too-small-for-addons:
  layer: plugin
  cause: MindCluster's requests do not fit on the master.
  check: Its requests and those of Kubernetes itself, against the master's CPUs and memory.
  fix: Set ADDON_RESOURCES=small, or use a larger master.

addon-foreign:
  layer: plugin
  cause: Someone else installed that add-on or storage class, so ours is left out.
  check: Whether what the cluster has is marked as ours.
  fix: Nothing. To have provision manage it, remove it and run `provision apply`.

addon-patch-unused:
  layer: plugin
  cause: A patch in ADDON_PATCHES matches no object.
  check: Each patch, against the objects of the add-ons.
  fix: Correct its kind, name or namespace, or remove it.

device-not-tested:
  layer: plugin
  cause: No device was free for a trial pod.
  check: >-
    `provision verify` passes over a node that is cordoned, or whose devices are all busy, held or reserved. This is a
    note.
  fix: Run `provision verify` again when a device is free.

verify-device-failed:
  layer: plugin
  cause: A pod that asked for one device did not run, or did not see exactly one.
  check: >-
    `provision verify` runs such a pod on each accelerator node, and names the layer that failed.
  fix: Run `provision doctor`. If it finds nothing, see `kubectl logs` of the device plugin's pod on that node.

hami-webhook-unreachable:
  layer: scheduler
  cause: >-
    The API server cannot call HAMi's webhook, and goes on without it. GPU pods then bypass HAMi and fail, while HAMi's
    own pods look healthy.
  check: >-
    Whether the webhook changes a GPU pod in a dry run. `doctor` tells a missing endpoint, a leaked proxy, a stale
    certificate and a blocked path apart.
  fix: >-
    Repair what the finding names: HAMi's scheduler pod, the API server's proxy variables, or the way from the master to
    the pods. Then create the GPU pods again.

webhook-certificate-stale:
  layer: scheduler
  cause: A webhook serves a certificate that the API server was not told to trust, often after a reinstall.
  check: The certificate that it serves, against the caBundle of its configuration.
  fix: >-
    Restart the webhook's pods with `kubectl rollout restart`. If that does not help, install it again for a new
    certificate.

volcano-admission-down:
  layer: scheduler
  cause: Volcano's webhook must approve new pods and does not answer, so even unrelated pods are refused.
  check: >-
    Whether its Service has a ready endpoint that the master reaches. By hand: `kubectl get pods -n volcano-system`.
  fix: >-
    Get volcano-admission running; `provision apply` restores ours. If the webhook blocks its own pod, exempt
    volcano-system in its namespaceSelector.

webhook-unavailable:
  layer: scheduler
  cause: A webhook that must approve requests does not answer, so the API server refuses all that it checks.
  check: >-
    Whether a webhook with `failurePolicy: Fail` has a ready endpoint that the master reaches.
  fix: >-
    Get the pods behind its Service running. If its add-on was removed, delete the leftover Mutating- or
    ValidatingWebhookConfiguration.

volcano-not-scheduling:
  layer: scheduler
  cause: Volcano is installed, but places no pod.
  check: Whether it gives a trial pod a node.
  fix: >-
    See `kubectl logs -n volcano-system deploy/volcano-scheduler`. With MindCluster, also see /var/log/mindx-dl on the
    master.

scheduler-absent:
  layer: scheduler
  cause: A pod names a scheduler that is not running, or misspells its name.
  check: Whether any scheduler has looked at a pod that has had no node for two minutes.
  fix: Correct the pod's schedulerName, or get that scheduler running. EXTRA_SCHEDULERS deploys one of your own.

scheduler-rbac-missing:
  layer: scheduler
  cause: An extra scheduler is not allowed to read or change something that it needs, so it places nothing.
  check: What the API server lets its service account do, when its log shows a refusal or pods wait.
  fix: >-
    Bind its account to system:kube-scheduler and system:volume-scheduler, and in kube-system to
    extension-apiserver-authentication-reader. EXTRA_SCHEDULERS gives a scheduler its rights for you.

removed-api-version:
  layer: scheduler
  cause: A program or manifest uses an API version that this Kubernetes does not serve.
  check: >-
    The versions in EXTRA_MANIFESTS and those that pods' logs ask for, against the cluster's. By hand: `kubectl
    api-versions`.
  fix: Use a build of the program made for this Kubernetes, or rewrite the manifest for a version that is served.

verify-volcano-failed:
  layer: scheduler
  cause: The trial of Volcano failed.
  check: >-
    `provision verify` has Volcano place a pod. It reports a failure as `volcano-not-scheduling`.
  fix: See `provision explain volcano-not-scheduling`.

verify-hami-failed:
  layer: scheduler
  cause: The trial of HAMi failed.
  check: >-
    `provision verify` has HAMi's webhook change a pod. It reports a failure as `hami-webhook-unreachable`.
  fix: See `provision explain hami-webhook-unreachable`.

storage-provisioner-broken:
  layer: storage
  cause: >-
    Nothing makes volumes for the claims: their class is missing, or its provisioner is absent, incomplete or not
    running.
  check: >-
    The class of each unbound claim, and local-path's pods, settings and rights; other provisioners get two minutes. A
    claim that only waits for its first pod is no fault.
  fix: >-
    Apply the provisioner's complete manifest, or remove what is left of it, set STORAGE and run `provision apply`. See
    that the claims name a class that exists.

storage-helper-image-missing:
  layer: storage
  cause: >-
    local-path makes each volume with a helper pod, whose image the node cannot get. Mirrors often miss it, as only a
    ConfigMap names it.
  check: Whether each node has that image or can pull it, and the state of the helper pods.
  fix: >-
    For ours, make the image available through MIRROR or IMAGE_REGISTRY and run `provision apply`. For another, correct
    the image under helperPod.yaml in its ConfigMap.

claim-pending:
  layer: storage
  cause: A claim waits for a volume that someone must create by hand.
  check: >-
    Whether an unbound claim has an empty class, or one with no provisioner. By hand: `kubectl get pvc -A`.
  fix: >-
    Create a PersistentVolume that matches it, or create the claim again with a class from `kubectl get storageclass`.

storage-default-kept:
  layer: storage
  cause: The cluster already has a default storage class, and it stays the default.
  check: The cluster's storage classes. This is a note.
  fix: Nothing. A claim gets ours by naming it in storageClassName.

storage-in-use:
  layer: storage
  cause: STORAGE no longer names a provisioner that volumes still need, so it stays installed.
  check: >-
    Whether volumes of that provisioner remain. By hand: `kubectl get pv`.
  fix: Move the data, delete those claims and volumes, and run `provision apply`. Or set STORAGE back.

storage-kubelet-dirs-differ:
  layer: storage
  cause: The NFS driver needs kubelet's folder to be the same on all nodes.
  check: Each node's kubelet folder, with STORAGE=nfs.
  fix: Give every node the same DATA_DIR before it joins, or set STORAGE=local-path.

storage-not-tested:
  layer: storage
  cause: >-
    `provision verify` tried no claim, for the reason in the evidence.
  check: Whether the class would retain the trial's volume, or the claim could take a free one of yours. This is a note.
  fix: Nothing. To test the class, create a claim and a pod that uses it.

verify-storage-failed:
  layer: storage
  cause: A trial pod could not mount its volume or write to it.
  check: >-
    `provision verify` makes a claim of STORAGE's class, and has a pod write there.
  fix: >-
    See that the node can mount the volume, and that root may write there. For NFS, check NFS_SERVER, NFS_SHARE and the
    export.

pod-pending:
  layer: pod
  cause: No node suits the pod or has room for it, or its node cannot start it.
  check: >-
    Its selector and devices against the Nodes, and its events. By hand: `kubectl describe pod -n NAMESPACE NAME`.
  fix: >-
    Correct what the evidence names, such as a request or selector that no node meets. A pod that only waits for room
    starts when others end.

pod-failing:
  layer: pod
  cause: The pod crashes or stays unready, for a reason that provision does not know.
  check: Its containers' states, its events and its log. The evidence has the decisive lines.
  fix: Start from the evidence. `kubectl logs -n NAMESPACE NAME --previous` shows the whole log of the last crash.

pod-image-unavailable:
  layer: pod
  cause: The node cannot pull the pod's image.
  check: Why its containers wait, and its events.
  fix: >-
    Check the image's name and tag, and any login in REGISTRY_LOGINS. `provision images load` puts an image of yours on
    the nodes.

workload-unavailable:
  layer: pod
  cause: The API server refuses the pods of a Deployment or DaemonSet, so none appear.
  check: Whether it has fewer pods than it wants, and reports that it cannot create them.
  fix: Correct what the evidence names, such as a quota, a missing service account or a security policy.

pod-healthy:
  layer: pod
  cause: Nothing was found wrong with the pod.
  check: >-
    `provision doctor --pod` follows the pod down to its node. This is a note.
  fix: Nothing. If its program misbehaves, see `kubectl logs -n NAMESPACE NAME`.

pod-not-found:
  layer: pod
  cause: There is no such pod, or it has completed.
  check: The name given to `provision doctor --pod`, against the cluster's pods.
  fix: Take its namespace and name from `kubectl get pods -A`.

pod-requests-no-device:
  layer: pod
  cause: The pod runs on a node with devices but asks for none, so none is set aside for it.
  check: >-
    `provision doctor --pod` compares its resources with what its node offers. This is a note.
  fix: >-
    If it needs one, add the resource under `resources.limits`, as in `nvidia.com/gpu: 1`, and create it again.

verify-pod-failed:
  layer: pod
  cause: A plain trial pod did not run on the node.
  check: >-
    `provision verify` starts a BusyBox pod on each node, and names the layer that failed.
  fix: If the image is the cause, name a BusyBox that the nodes can pull in VERIFY_IMAGE. Else run `provision doctor`.

usage:
  layer: tool
  cause: The command line is not one that provision accepts.
  check: The command and its options, before any node is contacted.
  fix: Correct it as the finding says. `provision COMMAND --help` lists the options.

limit-unknown-node:
  layer: tool
  cause: >-
    `--limit` names a node that is not there.
  check: Each entry, against the nodes' names and addresses.
  fix: Use the names that `provision status` shows.

config-invalid:
  layer: tool
  cause: env.conf or a file in host_vars cannot be read, or has a mistake.
  check: Every setting, before any node is contacted. The finding says where the mistake is.
  fix: Correct it as the finding says. docs/env-conf.md describes every key.

config-unknown-key:
  layer: tool
  cause: A setting's name is not a key, so it has no effect.
  check: Each name, against the keys in docs/env-conf.md.
  fix: Correct its spelling, or remove it.

config-unset-variable:
  layer: tool
  cause: A value in env.conf uses a variable that is not set.
  check: Each `$NAME` in a value.
  fix: Set the variable on an earlier line. To mean the `$` itself, put the value in single quotes.

config-placeholder-proxy:
  layer: tool
  cause: A proxy setting still holds a template's placeholder, and is ignored.
  check: The proxy's value.
  fix: Put your proxy's address there, or remove the line.

config-inherited-proxy:
  layer: tool
  cause: A proxy variable from the shell is not in a form that provision can use, and is ignored.
  check: The proxy variables that env.conf does not set.
  fix: If the nodes need a proxy, set HTTP_PROXY, HTTPS_PROXY and NO_PROXY in env.conf.

config-ignored-file:
  layer: tool
  cause: A file in host_vars has no effect.
  check: Whether it ends in .yml, and is named after a node.
  fix: Rename or remove it.

manifest-conflict:
  layer: tool
  cause: EXTRA_MANIFESTS has an object that belongs to one of provision's add-ons.
  check: Each of your objects, against the add-ons' objects.
  fix: Remove it from that file. ADDON_PATCHES edits an add-on's objects.

shell-proxy-catches-kubectl:
  layer: tool
  cause: This shell's variables would send kubectl to the proxy.
  check: HTTPS_PROXY and NO_PROXY in this shell, against the master's address.
  fix: Add the master's address to NO_PROXY in this shell.

inventory-lacks-logins:
  layer: tool
  cause: The printed inventory leaves registry logins out, as they are secret.
  check: Whether `provision inventory --resolve` meets a node with logins. This is a note.
  fix: Give them to ansible-playbook in `provision_logins`, from a vault.

tool-missing:
  layer: tool
  cause: This machine lacks a program that the command needs.
  check: The PATH, for the programs of `bundle create`, `bundle push` or `doctor --kubeconfig`.
  fix: Install the program that the finding names.

helm-missing:
  layer: tool
  cause: HAMi comes only as a chart, which cannot be rendered without Helm.
  check: Whether `helm` is on this machine's PATH.
  fix: Install Helm, or name a rendered copy in HAMI_MANIFEST.

not-examined:
  layer: tool
  cause: >-
    `doctor` could not see part of the cluster, so a fault there would be missed.
  check: Which nodes and which kinds of object it could read. This is a note.
  fix: >-
    For the nodes, use an env.conf that lists them, with SSH access. For the rest, use an administrator's kubeconfig
    while the API server answers.

support-file-invalid:
  layer: tool
  cause: The file is damaged, is not a support file, or comes from a newer provision.
  check: >-
    `provision doctor --from` checks its checksum, format version and contents.
  fix: Make it again with `provision doctor --save FILE`, and copy it as it is. For a newer file, upgrade provision.

record-unreadable:
  layer: tool
  cause: provision's record of its own settings on a node is damaged, or a newer provision wrote it.
  check: Whether the record parses, and its format number.
  fix: Upgrade provision for a newer record. Delete a damaged one; the settings that it lists then count as yours.

change-did-not-hold:
  layer: tool
  cause: A change was made, but something overrides it.
  check: The node is looked at again after each change.
  fix: Find what else sets the thing that the evidence names and remove that, then run the same command again.

file-changed-meanwhile:
  layer: tool
  cause: Someone edited a file during the run, so it was not written.
  check: The file just before writing, against what the plan saw.
  fix: Run the same command again.

step-failed:
  layer: tool
  cause: A step failed for a reason that has no id of its own.
  check: How it ended. The evidence has the failing program's own words.
  fix: >-
    Correct what the evidence names, then run the same command again. If it persists, report it with the log under
    .provision/logs.

interrupted:
  layer: tool
  cause: The run was stopped before it ended.
  check: Whether provision was interrupted, as by Ctrl-C.
  fix: Run the same command again.

ansible-failed:
  layer: tool
  cause: Ansible could not run on this machine.
  check: How it ended. The evidence has its own words.
  fix: Check the installation of provision and ansible-core on this machine.

controller-failed:
  layer: tool
  cause: Something failed on the machine that runs provision, such as a full disk or an unwritable folder.
  check: The operating system's error, which the message gives.
  fix: Correct it on this machine, then run the same command again.

internal-error:
  layer: tool
  cause: provision has a bug.
  check: Any error that it did not expect. The evidence says where it arose.
  fix: Report it, with the evidence and the log under .provision/logs.
