---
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

ssh-host-key-unknown:
  layer: access
  cause: Your ssh_config has `StrictHostKeyChecking yes`, and no host key is on record for the node or its jump host.
  check: Whether the host key is on record, where OpenSSH's settings demand that.
  fix: Run `provision trust` on a terminal and compare the fingerprints, or add the keys to known_hosts yourself.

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

path-unreadable:
  layer: host
  cause: Where a file belongs there is a folder, a pipe, a loop of links or a huge file, or reading it fails.
  check: >-
    Each file that a look reads. An error if a step of this node depends on the file, else a warning. By hand: `ls -ld
    PATH`.
  fix: Move it away, or put the right file there. A container that mounts a missing file leaves a folder in its place.

probe-failed:
  layer: host
  cause: One part of the look at a node failed, so that part of its state is unknown. The rest was looked at.
  check: Each program that a look runs. An error if a step of this node depends on the answer, else a warning.
  fix: Correct what the evidence names. If it names nothing on the node, report it.
