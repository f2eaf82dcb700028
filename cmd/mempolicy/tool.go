package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/sandbox"
)

func newToolCommand() *cobra.Command {
	return newParentCommand("tool", "Run tools in the sandbox", newToolRunCommand())
}

func newToolRunCommand() *cobra.Command {
	limits := sandbox.DefaultLimits()
	run := &cobra.Command{
		Use:   "run FILE.js|FILE.wasm",
		Short: "Run one tool, with JSON on stdin and stdout",
		Long: `Run an untrusted tool with no files, network, environment or real clock.

FILE.js defines function run(input), and needs "mempolicy engine install" once.
FILE.wasm is a WASI preview 1 command that reads stdin and writes stdout.
The tool's console or stderr goes to stderr.`,
		Example: `  echo 'function run(input) { return input.a + input.b }' > add.js
  echo '{"a": 1, "b": 2}' | mempolicy tool run add.js
  mempolicy tool run --time 500ms --memory 16MiB tool.wasm < input.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limits.Time <= 0 || limits.Fuel <= 0 {
				return fmt.Errorf("--time is %v and --fuel is %d; both must be above zero", limits.Time, limits.Fuel)
			}
			return runToolFile(cmd, args[0], limits)
		},
	}
	flags := run.Flags()
	flags.DurationVar(&limits.Time, "time", limits.Time, "limit on running time")
	flags.Int64Var(&limits.Fuel, "fuel", limits.Fuel, "limit on JavaScript `steps`")
	flags.Var((*byteSizeFlag)(&limits.Memory), "memory", "limit on memory")
	flags.Var((*byteSizeFlag)(&limits.Stack), "stack", "limit on the JavaScript stack")
	flags.Var((*byteSizeFlag)(&limits.Output), "output", "limit on the size of the output")
	flags.Var((*byteSizeFlag)(&limits.Code), "code", "limit on the size of FILE")
	return run
}

func runToolFile(cmd *cobra.Command, path string, limits sandbox.Limits) error {
	box, err := sandbox.New(cmd.Context(), sandbox.Options{Limits: limits, Log: cmd.ErrOrStderr()})
	if err != nil {
		return err
	}
	defer box.Close()
	tool, err := readToolFile(path, limits.Code)
	if err != nil {
		return err
	}
	input, err := readPastLimit(cmd.InOrStdin(), limits.Memory)
	if err != nil {
		return fmt.Errorf("reading stdin: %w", err)
	}
	output, err := box.Run(cmd.Context(), tool, bytes.TrimPrefix(input, []byte("\ufeff")))
	if errors.Is(err, sandbox.ErrInput) {
		return fmt.Errorf("stdin: %w", err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", output)
	return err
}

func readToolFile(path string, limit int) (tool sandbox.Tool, err error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".js":
		tool.Language = sandbox.JavaScript
	case ".wasm":
		tool.Language = sandbox.WASI
	default:
		return tool, fmt.Errorf("%s: unknown kind of tool; give a .js or .wasm file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return tool, err
	}
	defer file.Close()
	tool.Code, err = readPastLimit(file, limit)
	return tool, err
}

// readPastLimit reads just enough for the sandbox to refuse what is too large.
func readPastLimit(r io.Reader, limit int) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, int64(limit)+1))
}

// A byteSizeFlag is a size such as 4096, 512KiB or 64MB.
type byteSizeFlag int

func (b *byteSizeFlag) Type() string   { return "size" }
func (b *byteSizeFlag) String() string { return humanize.IBytes(uint64(*b)) }

func (b *byteSizeFlag) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > 1<<30 {
		return errors.New("use a size from 1 byte to 1GiB, such as 4096, 512KiB or 64MiB")
	}
	*b = byteSizeFlag(size)
	return nil
}
