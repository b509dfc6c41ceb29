package main

// MindCluster's components. Each fails, as the real one does, when it cannot write its log.

import (
	"fmt"
	"net/http"
	"os"
	"strings"
)

func startComponent(args []string) {
	logFile := option(args, "logFile") + option(args, "log_file")
	if logFile != "" {
		file, err := os.OpenFile(logFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o640)
		must(err)
		fmt.Fprintln(file, "started")
		file.Close()
	}
	if port := option(args, "healthz-address"); port != "" {
		go http.ListenAndServe(":"+port, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	}
}

func component(args []string) {
	startComponent(args)
	idle()
}

func ascendPlugin(args []string) {
	need("NODE_NAME")
	startComponent(args)
	chip := strings.TrimSpace(read("/usr/local/Ascend/driver/chip"))
	devicePlugin{ascend, "huawei.com/" + chip, ascend.indexes(), 1, nil}.serve()
}
