//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// programCommand runs the test binary as the program.
func programCommand(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), orPanic(os.Executable()), args...)
	cmd.Env = append(os.Environ(), stallVariable+"=", tokenVariable+"=")
	return cmd
}

// A serverProcess is mempolicy serve, on a loopback port of its own.
type serverProcess struct {
	t   *testing.T
	cmd *exec.Cmd
	log *bufio.Scanner
	url string
}

func startServer(t *testing.T, flags ...string) *serverProcess {
	return launch(t, serveCommand(t, flags...))
}

func serveCommand(t *testing.T, flags ...string) *exec.Cmd {
	return programCommand(t, append([]string{"serve", "--addr", "127.0.0.1:0"}, flags...)...)
}

func launch(t *testing.T, cmd *exec.Cmd) *serverProcess {
	s := &serverProcess{t: t, cmd: cmd}
	s.log = bufio.NewScanner(orPanic(s.cmd.StderrPipe()))
	if err := s.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.kill)
	_, s.url, _ = strings.Cut(s.await("listening"), "url=")
	return s
}

// await returns the next line of the log that holds a text.
func (s *serverProcess) await(text string) string {
	s.t.Helper()
	var passed []string
	for s.log.Scan() {
		if passed = append(passed, s.log.Text()); strings.Contains(s.log.Text(), text) {
			return s.log.Text()
		}
	}
	s.t.Fatalf("the server ended without saying %q: %q", text, passed)
	return ""
}

func (s *serverProcess) kill() {
	_ = s.cmd.Process.Kill() // it may have ended already
	_ = s.cmd.Wait()
}

type requestBody = map[string]any

func (s *serverProcess) send(route string, body requestBody) (status int, text []byte, err error) {
	method, path, _ := strings.Cut(route, " ")
	response, err := http.DefaultClient.Do(orPanic(http.NewRequest(method, s.url+path, bytes.NewReader(orPanic(json.Marshal(body))))))
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	text, err = io.ReadAll(response.Body)
	return response.StatusCode, text, err
}

// try returns an error only if no whole answer came. A refusal fails the test.
func (s *serverProcess) try(route string, body requestBody, answer any) error {
	status, text, err := s.send(route, body)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s: %d: %s", route, status, text)
		s.t.Error(err)
	}
	if err != nil || answer == nil {
		return err
	}
	return json.Unmarshal(text, answer)
}

func (s *serverProcess) call(route string, body requestBody, answer any) {
	s.t.Helper()
	if err := s.try(route, body, answer); err != nil {
		s.t.Fatal(err)
	}
}
