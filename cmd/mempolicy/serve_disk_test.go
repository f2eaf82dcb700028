//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
)

// startOnASmallDisk limits the size of the server's files, which makes writes fail as a full disk does.
func startOnASmallDisk(t *testing.T, flags ...string) *serverProcess {
	cmd := serveCommand(t, flags...)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 1024; exec "$0" "$@"`}, cmd.Args...)
	return launch(t, cmd)
}

func TestAFullDiskFailsTheHealthCheckAndLosesNothing(t *testing.T) {
	const ana, secret = "/v1/scopes/ana", "xyzzyplugh"
	path := filepath.Join(t.TempDir(), "m.db")
	s := startOnASmallDisk(t, "--db", path, "--policy", "fifo")
	status := func(route string, body requestBody) int {
		status, _, err := s.send(route, body)
		return orPanic(status, err)
	}
	s.call("POST "+ana+"/observe", requestBody{"id": "code", "text": "My code is " + secret}, nil)
	s.call("GET /healthz", nil, nil)
	stored := 0
	for status("POST "+ana+"/observe", requestBody{"text": fmt.Sprint(stored, strings.Repeat(" bees", 1000))}) == http.StatusOK {
		if stored++; stored > 1000 {
			t.Fatal("the disk never filled")
		}
	}
	if health := status("GET /healthz", nil); health != http.StatusServiceUnavailable {
		t.Errorf("on a full disk, /healthz gives %d", health)
	}
	if status("DELETE "+ana+"/entries/code", nil) == http.StatusOK && bytes.Contains(bytesOfDatabase(path), []byte(secret)) {
		t.Error("the erase was acknowledged, and the text is in the file")
	}
	s.kill()

	s = startServer(t, "--db", path)
	s.call("GET /healthz", nil, nil)
	s.call("DELETE "+ana+"/entries/code", nil, nil)
	var x serve.Export
	if s.call("GET "+ana+"/export", nil, &x); stored == 0 || len(x.Transcript) != stored {
		t.Errorf("%d messages were acknowledged, and the transcript has %d", stored, len(x.Transcript))
	}
	if bytes.Contains(bytesOfDatabase(path), []byte(secret)) {
		t.Error("the erased text is in the file")
	}
}
