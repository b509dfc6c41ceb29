---
ascend-path-untrusted:
  layer: runtime
  cause: >-
    Ascend Docker Runtime starts no container unless runc and each folder above it are root's, with no write permission
    for others and no setuid or setgid bit, and /var/log is no link. Its installer also refuses a link, or a group
    other than root, on the way to /usr/local/Ascend.
  check: >-
    The owner and mode of those paths, before the runtime is installed or made the default. By hand:
    `namei -l $(command -v runc) /usr/local/Ascend`.
  fix: Run the `chown` and `chmod` commands that the finding gives. Replace a link by a bind mount.

npu-addresses-missing:
  layer: network
  cause: An A2 or A3 server has no NPU address in /etc/hccn.conf, where MindIE and HCCL look for them.
  check: >-
    That file, unless NPU_ADDRESSES is set. By hand: `grep address_ /etc/hccn.conf`.
  fix: Set NPU_ADDRESSES for that node, or set the addresses with `hccn_tool`.

hccn-conf-is-a-folder:
  layer: network
  cause: >-
    A container mounted /etc/hccn.conf while there was no such file, so its runtime made a folder. `hccn_tool` then
    cannot keep the NPUs' addresses.
  check: What that path is, on a node that has NPU_ADDRESSES.
  fix: >-
    `provision apply` removes an empty folder, with `--allow operator-setting`. Move one that is not empty away
    yourself. Then create the containers that mount it again.

npu-address-reserved:
  layer: network
  cause: The driver talks to the NPUs over 192.168.1.0/24, so `hccn_tool` gives no port an address in that range.
  check: Each address in NPU_ADDRESSES.
  fix: Choose addresses in another range.
