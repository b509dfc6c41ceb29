"""What `doctor` knows of Ascend's faults."""

from provision.cluster.plugins.module_utils.vendors.ascend import ascend_driver, ascend_runtime
from provision.model.vendor import Complaint, Diagnosis

BUSY_FAULT = "ascend-device-busy"
_UNTRUSTED_PATH = "ascend-path-untrusted"

DIAGNOSIS = Diagnosis(
    plugin_words=("ascend",),
    labels_must_match=True,
    breaks_with_static_cpus=True,
    faults=(ascend_driver.FAULT, _UNTRUSTED_PATH, ascend_runtime.FAULT, "ascend-dcmi-permissions"),
    grave_faults=(_UNTRUSTED_PATH,),
    install_faults=("ascend-eula-not-accepted",),
    complaints=(
        Complaint(
            ascend_runtime.FAULT, r"libc_sec\.so|libdcmi\.so.*(No such|cannot open)", "it runs without Ascend's runtime"
        ),
        Complaint(BUSY_FAULT, r"dcmi module initialize failed\. ret is -80(05|20)", "something else may hold its NPU"),
    ),
    runtime_words=("ascend-docker-",),
    selected_labels=("accelerator", "accelerator-type", "host-arch"),
    namespaces=("mindx-dl", "npu-exporter"),
)
