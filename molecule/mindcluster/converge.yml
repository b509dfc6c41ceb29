---
- name: Converge the mindcluster role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    mindcluster_settings: "{{ lab_settings | combine(lab_downloads, lab_api) }}"
    lab_settings:
      name: mindcluster
      small: false
      runtime: containerd
      kubelet_dir: /data/kubelet
      images: {}
      manifests:
        - member: device-plugin-volcano-v26.1.0.yaml
          name: Ascend-mindxdl-device-plugin_26.1.0_linux-x86_64.zip
          urls: ["{{ lab_ascend }}/Ascend-mindxdl-device-plugin_26.1.0_linux-x86_64.zip"]
          sha256: ""
        - member: clusterd-v26.1.0.yaml
          name: Ascend-mindxdl-clusterd_26.1.0_linux-x86_64.zip
          urls: ["{{ lab_ascend }}/Ascend-mindxdl-clusterd_26.1.0_linux-x86_64.zip"]
          sha256: ""
        - member: npu-exporter-v26.1.0.yaml
          name: Ascend-mindxdl-npu-exporter_26.1.0_linux-x86_64.zip
          urls: ["{{ lab_ascend }}/Ascend-mindxdl-npu-exporter_26.1.0_linux-x86_64.zip"]
          sha256: ""
  roles:
    - provision.cluster.mindcluster
