---
# An example of one server's own variables. They count only if hosts.yml has a server of this name.

# A Docker that the role installs keeps its images on the large disk. One that is there already is not moved.
docker_data_root: /data/docker

# Jobs on accelerators watch many files.
host_inotify: true
