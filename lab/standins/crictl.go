package main

// crictl, as far as kubeadm and provision use it. It makes the real program's calls to the node's real containerd, and
// has its flags, variables, time limits and exit status. The real one is in none of the sources that the lab can reach.

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

var grpcCodes = map[string]string{"2": "Unknown", "4": "DeadlineExceeded", "5": "NotFound", "12": "Unimplemented"}

// values gives every value of one field of a protobuf message. A number is given as it is encoded.
func values(message []byte, wanted uint64) (found [][]byte) {
	for len(message) > 0 {
		key, keySize := binary.Uvarint(message)
		number, numberSize := binary.Uvarint(message[keySize:])
		start, end := keySize, keySize+numberSize
		if key&7 == 2 {
			start, end = end, end+int(number)
		}
		if key>>3 == wanted {
			found = append(found, message[start:end])
		}
		message = message[end:]
	}
	return found
}

// value gives a field that is not repeated; nothing for one that has its default.
func value(message []byte, wanted uint64) []byte {
	return bytes.Join(values(message, wanted), nil)
}

type criClient struct {
	runtimeEndpoint, imageEndpoint string
	timeout                        time.Duration
}

// call makes one call, with no time limit if `limit` is 0.
func (c criClient) call(method string, request []byte, limit time.Duration) ([]byte, error) {
	endpoint := c.runtimeEndpoint
	if strings.HasPrefix(method, "ImageService/") && c.imageEndpoint != "" {
		endpoint = c.imageEndpoint
	}
	dial := func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", strings.TrimPrefix(endpoint, "unix://"))
	}
	client := http.Client{Transport: &http.Transport{Protocols: http2Only(), DialContext: dial}, Timeout: limit}
	answer, err := client.Post("http://localhost/runtime.v1."+method, "application/grpc", bytes.NewReader(framed(request)))
	var body []byte
	if err == nil {
		body, err = io.ReadAll(answer.Body)
	}
	if os.IsTimeout(err) {
		return nil, errors.New("rpc error: code = DeadlineExceeded desc = context deadline exceeded")
	} else if err != nil {
		return nil, fmt.Errorf("rpc error: code = Unavailable desc = %w", err)
	}
	// A call that fails at once has its status among the headers.
	if status := answer.Header.Get("Grpc-Status") + answer.Trailer.Get("Grpc-Status"); status != "0" {
		message, _ := url.PathUnescape(answer.Header.Get("Grpc-Message") + answer.Trailer.Get("Grpc-Message"))
		return nil, fmt.Errorf("rpc error: code = %s desc = %s", grpcCodes[status], message)
	}
	return body[5:], nil
}

func (c criClient) pull(image string) error {
	request := field(1, field(1, image))
	if login := os.Getenv("CRICTL_CREDS"); login != "" {
		user, password, _ := strings.Cut(login, ":")
		request = append(request, field(2, slices.Concat(field(1, user), field(2, password)))...)
	}
	answer, err := c.call("ImageService/PullImage", request, 0)
	if err != nil {
		return fmt.Errorf("pulling image: %w", err)
	}
	fmt.Printf("Image is up to date for %s\n", value(answer, 1))
	return nil
}

func (c criClient) inspectImage(image string) error {
	answer, err := c.call("ImageService/ImageStatus", field(1, field(1, image)), c.timeout)
	if err == nil && len(value(answer, 1)) == 0 {
		return fmt.Errorf("no such image %s", image)
	}
	return err
}

func (c criClient) removeImage(image string) error {
	if err := c.inspectImage(image); err != nil {
		return err
	}
	_, err := c.call("ImageService/RemoveImage", field(1, field(1, image)), c.timeout)
	return err
}

func (c criClient) stopContainer(id string, grace uint64) error {
	request := binary.AppendUvarint(append(field(1, id), 2<<3), grace)
	_, err := c.call("RuntimeService/StopContainer", request, c.timeout+time.Duration(grace)*time.Second)
	return err
}

func (c criClient) stopPod(id string) error {
	_, err := c.call("RuntimeService/StopPodSandbox", field(1, id), c.timeout)
	return err
}

func (c criClient) removePod(id string, force bool) error {
	answer, err := c.call("RuntimeService/PodSandboxStatus", field(1, id), c.timeout)
	if err != nil {
		return err
	}
	if isReady := len(value(value(answer, 1), 3)) == 0; isReady {
		if !force {
			return fmt.Errorf("pod sandbox %q is running, please stop it first", id)
		}
		if err = c.stopPod(id); err != nil {
			return err
		}
	}
	_, err = c.call("RuntimeService/RemovePodSandbox", field(1, id), c.timeout)
	return err
}

func (c criClient) listPods() error {
	answer, err := c.call("RuntimeService/ListPodSandbox", nil, c.timeout)
	for _, pod := range values(answer, 1) {
		fmt.Printf("%s\n", value(pod, 1))
	}
	return err
}

func (c criClient) run(command string, args []string) error {
	flags := flag.NewFlagSet(command, flag.ContinueOnError)
	var act func(subject string) error
	switch command {
	case "info":
		_, err := c.call("RuntimeService/Status", nil, c.timeout)
		return err
	case "pods":
		return c.listPods()
	case "pull":
		act = c.pull
	case "inspecti":
		act = c.inspectImage
	case "rmi":
		act = c.removeImage
	case "stopp":
		act = c.stopPod
	case "stop":
		grace := flags.Uint64("timeout", 0, "")
		act = func(id string) error { return c.stopContainer(id, *grace) }
	case "rmp":
		force := flags.Bool("force", false, "")
		act = func(id string) error { return c.removePod(id, *force) }
	default:
		return fmt.Errorf("the lab's crictl has no command %q", command)
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return fmt.Errorf("the lab's crictl takes one argument after %s", command)
	}
	return act(flags.Arg(0))
}

func crictl(args []string) {
	var client criClient
	flags := flag.NewFlagSet("crictl", flag.ContinueOnError)
	for _, name := range []string{"r", "runtime-endpoint"} {
		flags.StringVar(&client.runtimeEndpoint, name, "unix:///run/containerd/containerd.sock", "")
	}
	for _, name := range []string{"i", "image-endpoint"} {
		flags.StringVar(&client.imageEndpoint, name, "", "")
	}
	flags.DurationVar(&client.timeout, "timeout", 2*time.Second, "")
	flags.Bool("debug", false, "")
	asksVersion := flags.Bool("version", false, "")
	err := flags.Parse(args)
	if err == nil && *asksVersion {
		fmt.Println("crictl version v1.34.0")
	} else if err == nil {
		err = client.run(flags.Arg(0), flags.Args()[min(1, flags.NArg()):])
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "time=%q level=fatal msg=%q\n", time.Now().Format(time.RFC3339), err.Error())
		os.Exit(1)
	}
}
