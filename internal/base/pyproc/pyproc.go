// Package pyproc starts the user's Python, and talks to it in lines of JSON.
package pyproc

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
)

// A Process is a running Python, which shares this program's stderr.
type Process struct {
	*exec.Cmd
	Requests io.WriteCloser
	Answers  *bufio.Scanner
	output   io.ReadCloser
}

// Start runs the Python that MEMPOLICY_PYTHON names, or else the usual one.
func Start(mostAnswerBytes int, args ...string) (p *Process, err error) {
	usual := "python3"
	if runtime.GOOS == "windows" {
		usual = "python"
	}
	p = &Process{Cmd: exec.Command(cmp.Or(os.Getenv("MEMPOLICY_PYTHON"), usual), args...)}
	p.Env = append([]string{"PYTHONHASHSEED=0"}, os.Environ()...) // so that sets keep their order from run to run
	p.Stderr = os.Stderr
	if p.Requests, err = p.StdinPipe(); err != nil {
		return nil, err
	}
	if p.output, err = p.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := p.Start(); err != nil {
		return nil, fmt.Errorf("%w; install Python 3.11 or later, or set MEMPOLICY_PYTHON to its path", err)
	}
	p.Answers = bufio.NewScanner(p.output)
	p.Answers.Buffer(nil, mostAnswerBytes)
	return p, nil
}

// Kill also closes the pipes, which a process that Python has forked may hold open.
func (p *Process) Kill() {
	_, _, _ = p.Process.Kill(), p.Requests.Close(), p.output.Close() // each may be done already
}
