// Package contestant plays episodes against a memory system that runs outside
// the program: a server, or a Python class.
package contestant

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// A Spec is the keys of a [[policy]] that enter a contestant.
type Spec struct {
	// URL is the address of a server.
	URL string `json:"url"`
	// Python is a class, as `FILE.py:CLASS` or `MODULE:CLASS`.
	Python string `json:"python"`
	// TokenEnv names the variable that holds a server's bearer token.
	TokenEnv string `json:"token_env"`
	// Timeout is the seconds that one call may take, including a class's start.
	Timeout float64 `json:"timeout"`
	// Version is any value. A new one has the contestant played again.
	Version any `json:"version"`
	// Deterministic lets one play stand for every seed.
	Deterministic bool `json:"deterministic"`

	// Options are the keywords of a class.
	Options map[string]any `json:"-"`
	// Code is the hash of a class's file.
	Code string `json:"-"`
}

// DefaultTimeout is the Timeout of a config that sets none.
const DefaultTimeout = 60

var pythonClass = regexp.MustCompile(`^(.+\.py|[\pL_][\pL\pN_.]*):([\pL_][\pL\pN_]*)$`)

// SplitClass returns the file or module and the class that a text names, if it has that form.
func SplitClass(text string) (source, class string, ok bool) {
	if parts := pythonClass.FindStringSubmatch(text); parts != nil {
		return parts[1], parts[2], true
	}
	return "", "", false
}

// Name is what the contestant is called where the config does not say.
func (s *Spec) Name() string {
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" {
		return u.Host
	}
	_, class, _ := SplitClass(s.Python)
	return class
}

// Settle checks the keys and sets Code. It contacts nothing.
func (s *Spec) Settle() error {
	if err := options.InRange("timeout", s.Timeout, 0.01, 86_400); err != nil {
		return err
	}
	if s.Python == "" {
		return s.checkURL()
	}
	source, _, ok := SplitClass(s.Python)
	switch {
	case s.URL != "" || s.TokenEnv != "":
		return errors.New("python names a class, and url and token_env are for a server; keep one or the other")
	case !ok:
		return fmt.Errorf("python is %q; name a class as FILE.py:CLASS or MODULE:CLASS", s.Python)
	case !strings.HasSuffix(source, ".py"):
		return nil
	}
	code, err := os.ReadFile(source)
	if err != nil {
		return fmt.Errorf("python: %w", err)
	}
	s.Code = fmt.Sprintf("%x", sha256.Sum256(code))
	return nil
}

func (s *Spec) checkURL() error {
	u, err := url.Parse(s.URL)
	switch {
	case err == nil && u.User != nil:
		return errors.New("url holds a user or password, which the run's folder would keep; put a token in a variable, and name that with token_env")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.ContainsAny(s.URL, "?#"):
		return fmt.Errorf("url is %q; write it like http://127.0.0.1:7437", s.URL)
	}
	return nil
}
