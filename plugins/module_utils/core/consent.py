"""Names the kinds of consent that a change can wait for. The driver decides which of them the user has given."""

from __future__ import annotations

# These interrupt work that then comes back by itself.
RUNTIME_RESTART = "runtime-restart"
PENDING_EDITS = "pending-edits"
FIREWALL = "firewall"
PACKAGE_CHANGE = "package-change"
ADDON_RESTART = "addon-restart"
DRIVER_INSTALL = "driver-install"
API_MOVE = "api-move"
API_RESTART = "api-restart"
RENEW = "renew"
UPGRADE = "upgrade"

# These lose something.
OPERATOR_SETTING = "operator-setting"
REMOVE_SETTINGS = "remove-settings"
REMOVE_ADDON = "remove-addon"
DELETE_OBJECTS = "delete-objects"
SHARED_DEVICES = "shared-devices"
FEWER_DEVICES = "fewer-devices"
GPU_ACCESS = "gpu-access"
UNGIVEN_DEVICES = "ungiven-devices"
SELINUX = "selinux"
UNOWNED_PODS = "unowned-pods"
UNOWNED_CONTAINERS = "unowned-containers"
EMPTYDIR_DATA = "emptydir-data"
DISK_EVICTION = "disk-eviction"
LOCAL_VOLUMES = "local-volumes"
REMOVE_NODE = "remove-node"
RESTORE = "restore"
RESET = "reset"
