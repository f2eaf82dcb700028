package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mempolicy/mempolicy/agent/serve"
)

// readTokens returns the token that reaches everything, and the limited ones.
func readTokens(tokenFile, accessFile string) (map[string]serve.Access, error) {
	tokens := map[string]serve.Access{}
	token, err := readToken(tokenFile)
	if err != nil {
		return nil, err
	} else if token != "" {
		tokens[token] = serve.Access{Write: []string{"*"}}
	}
	if accessFile == "" {
		return tokens, nil
	}
	text, err := readSecretFile(accessFile)
	if err != nil {
		return nil, err
	}
	if err := addLimitedTokens(tokens, text); err != nil {
		return nil, fmt.Errorf("%s: %w", accessFile, err)
	}
	return tokens, nil
}

func readToken(path string) (token string, err error) {
	if path == "" {
		if token = strings.TrimSpace(os.Getenv(tokenVariable)); token == "" {
			return "", nil
		}
		return token, checkToken("$"+tokenVariable, token)
	}
	if token, err = readSecretFile(path); err != nil {
		return "", err
	}
	token = strings.TrimSpace(token)
	return token, checkToken(path, token)
}

func readSecretFile(path string) (string, error) {
	b, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if b, _, err = transform.Bytes(textunicode.BOMOverride(encoding.UTF8Validator), b); err != nil {
		return "", fmt.Errorf("%s is not UTF-8; save it in that encoding", path)
	}
	return string(b), nil
}

// checkToken refuses one that no client could send. Its errors never quote the token.
func checkToken(where, token string) error {
	switch {
	case token == "":
		return fmt.Errorf("%s is empty; give a long random token", where)
	case strings.ContainsAny(token, "\r\n"):
		return fmt.Errorf("%s has several lines; give the token alone, or use --access for several", where)
	case strings.ContainsFunc(token, func(r rune) bool { return !unicode.IsPrint(r) && r != '\t' }):
		return fmt.Errorf("%s has an invisible character; type the token again, and save it as UTF-8", where)
	}
	return nil
}

func addLimitedTokens(tokens map[string]serve.Access, text string) error {
	var file struct {
		Token []struct {
			Secret      string
			Read, Write []string
		}
	}
	found, err := toml.Decode(text, &file)
	if bad, ok := errors.AsType[toml.ParseError](err); ok { // its message may quote a secret
		return fmt.Errorf("line %d is not valid TOML; use straight quotes, plain spaces and ordinary line ends, as `mempolicy serve --help` shows", bad.Position.Line)
	} else if err != nil {
		return err
	}
	if unknown := found.Undecoded(); len(unknown) > 0 {
		return fmt.Errorf("%s is not a key; a [[token]] has secret, read and write", unknown[0])
	} else if len(file.Token) == 0 {
		return errors.New("it has no [[token]]; see `mempolicy serve --help`")
	}
	for i, t := range file.Token {
		secret, patterns := strings.TrimSpace(t.Secret), slices.Concat(t.Read, t.Write)
		if err := checkToken(fmt.Sprintf("the secret of token %d", i+1), secret); err != nil {
			return err
		}
		if _, taken := tokens[secret]; taken {
			return fmt.Errorf("token %d has the secret of another; give each its own", i+1)
		}
		if len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return p == "" || strings.Contains(p[:len(p)-1], "*") }) {
			return fmt.Errorf(`token %d needs scopes under read or write, each a name like "ana" or a start like "team/*"`, i+1)
		}
		tokens[secret] = serve.Access{Read: t.Read, Write: t.Write}
	}
	return nil
}
