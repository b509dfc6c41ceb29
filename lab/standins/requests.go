package main

// What a container's variables ask of each vendor's runtime. NVIDIA's rules are those of the container toolkit's
// cuda_image.go, and Ascend's those of mind-cluster's runtime/process/process.go.

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// controlOnly asks NVIDIA's runtime for the driver and its control file, and for no GPU.
const controlOnly = "none"

var (
	namedChip = regexp.MustCompile(`^(?:Ascend(?:910|310[BP]?)|npu)-(\d+)$`)
	chipRange = regexp.MustCompile(`^(\d+)(?: *- *(\d+))?$`)
)

// environment gives each variable's last value, which is the one that both runtimes take.
func environment(process object) map[string]string {
	variables := map[string]string{}
	pairs, _ := process["env"].([]any)
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair.(string), "=")
		variables[name] = value
	}
	return variables
}

func (v vendor) requested(variables map[string]string) ([]string, error) {
	if v == ascend {
		return requestedChips(variables[v.variable])
	}
	return requestedGPUs(variables), nil
}

func requestedGPUs(variables map[string]string) (asked []string) {
	value, isSet := variables[nvidia.variable]
	if !isSet && variables["CUDA_VERSION"] != "" && variables["NVIDIA_REQUIRE_CUDA"] == "" {
		value = "all"
	}
	for _, name := range strings.Split(value, ",") {
		if name = strings.TrimPrefix(strings.TrimSpace(name), "nvidia.com/gpu="); name != "" {
			asked = append(asked, name)
		}
	}
	switch {
	case slices.Contains(asked, "void"):
		return nil
	case slices.Contains(asked, "all"):
		return append(nvidia.indexes(), controlOnly)
	}
	return asked
}

// requestedChips takes numbers, ranges and Volcano's names. It knows no "all".
func requestedChips(value string) (asked []string, err error) {
	if value == "" || value == "void" {
		return nil, nil
	}
	for _, part := range strings.Split(value, ",") {
		ends := chipRange.FindStringSubmatch(namedChip.ReplaceAllString(strings.TrimSpace(part), "$1"))
		if ends == nil {
			return nil, fmt.Errorf("failed to parse device : invalid single device parameter: %s", part)
		}
		first, _ := strconv.Atoi(ends[1])
		last, _ := strconv.Atoi(ends[2])
		for index := first; index <= max(first, last); index++ {
			asked = append(asked, strconv.Itoa(index))
		}
	}
	return asked, nil
}

// mountsSockets tells whether the installed release knows MOUNT_BY_RUNTIME_FOR_DP, which came with 26.1.
func mountsSockets() bool {
	self, err := os.Executable()
	must(err)
	info, _ := os.ReadFile(filepath.Dir(self) + "/ascend_docker_runtime_install.info")
	return !strings.Contains(string(info), "v26.0.")
}

// addSockets mounts the engines' sockets and folders, unless something is mounted in their place.
func addSockets(spec object) {
	for _, path := range []string{"/run/docker.sock", "/run/docker", "/run/containerd"} {
		mounts, _ := spec["mounts"].([]any)
		taken := slices.ContainsFunc(mounts, func(mount any) bool { return mount.(object)["destination"] == path })
		if _, absent := os.Stat(path); absent == nil && !taken {
			options := []string{"rbind", "rprivate", "ro"}
			appendTo(spec, "mounts", object{"destination": path, "source": path, "type": "bind", "options": options})
		}
	}
}
