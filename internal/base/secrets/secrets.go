// Package secrets takes keys and passwords out of text. It applies the rules of gitleaks,
// without that project's scanner, which is built for repositories and archives.
package secrets

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// proseRules find what people type in a chat, where gitleaks expects code.
const proseRules = `
[[rules]]
id = "password-in-prose"
regex = '''(?i)\b(?:password|passwd|passphrase|passcode)(?: (?:for|of|to|on|at)(?: [\pL\pN'’.@-]+){1,4}?)?(?: is| was| to)(?: now)?:? +(?:"([^"\n]+)"|'([^'\n]+)'|“([^”\n]+)”|(\S*[\pN@#$%^&*_+=]\S*?)[.,;]?(?:\s|$)|(\S+?)[.!]?[ \t]*(?:\n|$))'''
keywords = ["pass"]

[[rules]]
id = "password-in-a-setting"
regex = '''(?i)(?:password|passwd|passphrase|passcode|\bpwd)["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s=]\S*))'''
keywords = ["pass", "pwd"]

[[rules]]
id = "password-after-its-name"
regex = '''(?i)\b(?:password|passwd|passphrase|passcode) +(\S*\pL\S*\pN\S*?|\pN\S{3,}?)[.,;]?(?:\s|$)'''
keywords = ["pass"]

[[rules]]
id = "key-in-prose"
regex = '''(?i)\b(?:(?:key|token|secret)(?: is| was)(?: now)?:?|bearer) +["']?([\w+/~.=-]{9,}[\w=])'''
keywords = ["key", "token", "secret", "bearer"]
entropy = 3
allowlists = [{ regexes = ['''^\D*$'''] }] # a long word is no key

[[rules]]
id = "password-in-a-url"
regex = '''://[^\s:/@]*:([^\s/]+)@'''
keywords = ["://"]
`

var rules = sync.OnceValue(func() (all []gitleaks.Rule) {
	var file gitleaks.ViperConfig
	if _, err := toml.Decode(gitleaks.DefaultConfig+proseRules, &file); err != nil {
		panic(err) // the rules are built in
	}
	config, err := file.Translate()
	if err != nil {
		panic(err)
	}
	for _, rule := range config.GetOrderedRules() {
		if rule.Regex != nil && rule.Path == nil { // the others are for files with certain names
			rule.Allowlists = append(rule.Allowlists, config.Allowlists...)
			all = append(all, rule)
		}
	}
	return all
})

type span struct{ start, end int }

// Redact returns text with Mark in the place of each secret.
func Redact(text string) string { return redactFrom(text, 0) }

// RedactValue is Redact for a value that is stored under a key, which may be what shows it to be secret.
func RedactValue(key, value string) string {
	lead := key + ": "
	return redactFrom(lead+value, len(lead))
}

func redactFrom(text string, at int) string {
	var found []span
	lower := strings.ToLower(text)
	for _, rule := range rules() {
		if len(rule.Keywords) == 0 || slices.ContainsFunc(rule.Keywords, func(word string) bool { return strings.Contains(lower, word) }) {
			found = append(found, find(&rule, text)...)
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	var b strings.Builder
	for _, s := range found {
		if s.end > at && (s.start > at || b.Len() == 0) {
			b.WriteString(text[at:max(at, s.start)] + Mark)
		}
		at = max(at, s.end)
	}
	return b.String() + text[at:]
}

// find follows gitleaks: the secret is the rule's group, or else the first that matched, or else the whole match.
func find(rule *gitleaks.Rule, text string) (found []span) {
	for _, groups := range rule.Regex.FindAllStringSubmatchIndex(text, -1) {
		group := rule.SecretGroup
		for i := 1; group == 0 && 2*i < len(groups); i++ {
			if groups[2*i] < groups[2*i+1] {
				group = i
			}
		}
		s := span{groups[2*group], groups[2*group+1]}
		if s.start < 0 {
			continue
		}
		secret, match := text[s.start:s.end], text[groups[0]:groups[1]]
		if secret != Mark && (rule.Entropy == 0 || entropy(secret) > rule.Entropy) && !isAllowed(rule, secret, match) {
			found = append(found, s)
		}
	}
	return found
}

// isAllowed passes over the allowlists for paths and whole lines, and so errs towards redacting.
func isAllowed(rule *gitleaks.Rule, secret, match string) bool {
	return slices.ContainsFunc(rule.Allowlists, func(a *gitleaks.Allowlist) bool {
		target := secret
		if a.RegexTarget == "match" {
			target = match
		}
		stopped, _ := a.ContainsStopWord(secret)
		return a.MatchCondition == gitleaks.AllowlistMatchOr && (stopped || a.RegexTarget != "line" && a.RegexAllowed(target))
	})
}

// entropy is Shannon's, in bits for each byte.
func entropy(s string) (bits float64) {
	var counts [256]float64
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, count := range counts {
		if p := count / float64(len(s)); p > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
