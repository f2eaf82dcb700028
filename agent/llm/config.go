package llm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// Embedding is the role, and the purpose, of every call to [Client.Embed].
const Embedding = "embedding"

// Config is the [llm] table. The zero value takes everything from the
// environment. It never holds the key, so it is safe to write out.
type Config struct {
	// Endpoint holds the defaults of every role.
	Endpoint
	// Roles overrides the keys of the model for one purpose, such as "judge".
	Roles map[string]Endpoint `toml:"roles,omitempty" json:"roles,omitempty"`

	// Timeout is the seconds allowed for one attempt. Zero means 300.
	Timeout float64 `toml:"timeout,omitzero" json:"timeout,omitempty"`
	// Retries is how often a failed request is sent again. Nil means 5.
	Retries *int `toml:"retries,omitempty" json:"retries,omitempty"`
	// Concurrency is the most requests in flight. Zero means 4.
	Concurrency int `toml:"concurrency,omitzero" json:"concurrency,omitempty"`
	// Cache is the cache's folder, or "off". Empty means MEMPOLICY_LLM_CACHE, or else a folder in the user's cache.
	Cache string `toml:"cache,omitempty" json:"cache,omitempty"`
	// Prompts is a folder of files that replace the built-in prompts.
	Prompts string `toml:"prompts,omitempty" json:"prompts,omitempty"`

	// CapTokens limits the tokens that one client really spends. Zero means no limit.
	CapTokens int `toml:"cap_tokens,omitzero" json:"cap_tokens,omitempty"`
	// CapCost limits the money that one client really spends. Zero means no limit.
	CapCost float64 `toml:"cap_cost,omitzero" json:"cap_cost,omitempty"`

	// EmbedChars is how many characters of a text are embedded. Zero means 1,000.
	EmbedChars int `toml:"embed_chars,omitzero" json:"embed_chars,omitempty"`
	// EmbedBatch is the most texts in one request. Zero means 64.
	EmbedBatch int `toml:"embed_batch,omitzero" json:"embed_batch,omitempty"`

	// DryRun estimates usage, and sends and stores nothing.
	DryRun bool `toml:"-" json:"-"`
}

// An Endpoint is a model on a server, and how to call it.
type Endpoint struct {
	// BaseURL is the server's address. Empty means OPENAI_BASE_URL, or for embeddings MEMPOLICY_EMBEDDING_URL first.
	BaseURL string `toml:"base_url,omitempty" json:"base_url,omitempty"`
	// Model is the model's name. Empty means MEMPOLICY_MODEL (for embeddings, MEMPOLICY_EMBEDDING_MODEL), or else the server's only
	// model.
	Model string `toml:"model,omitempty" json:"model,omitempty"`
	// KeyEnv names the environment variable that holds the key. Empty means OPENAI_API_KEY.
	KeyEnv string `toml:"key_env,omitempty" json:"key_env,omitempty"`

	// MaxTokens replaces each request's limit on its reply, reasoning included.
	MaxTokens int `toml:"max_tokens,omitzero" json:"max_tokens,omitempty"`
	// Temperature replaces each request's temperature.
	Temperature *float64 `toml:"temperature,omitempty" json:"temperature,omitempty"`
	// ReasoningEffort is passed to a model that reasons, such as "low". Unless it is "none" or MaxTokens is set, each request's
	// limit gains room for reasoning.
	ReasoningEffort string `toml:"reasoning_effort,omitempty" json:"reasoning_effort,omitempty"`
	// ContextTokens refuses longer prompts before they are sent. Zero means no limit.
	ContextTokens int `toml:"context_tokens,omitzero" json:"context_tokens,omitempty"`
	// CheckPrompt rejects an answer if the server counted far fewer prompt tokens than were sent. Nil means true.
	CheckPrompt *bool `toml:"check_prompt,omitempty" json:"check_prompt,omitempty"`

	// InputPrice is the price of a million tokens of prompt, in any one currency.
	InputPrice *float64 `toml:"input_price,omitempty" json:"input_price,omitempty"`
	// OutputPrice is the price of a million tokens of reply.
	OutputPrice *float64 `toml:"output_price,omitempty" json:"output_price,omitempty"`
}

// Validate checks the settings, without reading the environment. If the roles
// that the program has are given, it refuses any other.
func (c Config) Validate(roles ...string) error {
	err := errors.Join(
		c.validate("llm."),
		options.InRange("llm.timeout", c.Timeout, 0, 86400),
		options.InRange("llm.retries", valueOr(c.Retries, 0), 0, 100),
		options.InRange("llm.concurrency", c.Concurrency, 0, 1024),
		options.InRange("llm.cap_tokens", c.CapTokens, 0, math.MaxInt),
		options.InRange("llm.cap_cost", c.CapCost, 0, 1e12),
		options.InRange("llm.embed_chars", c.EmbedChars, 0, 1<<20),
		options.InRange("llm.embed_batch", c.EmbedBatch, 0, 2048),
	)
	for _, role := range slices.Sorted(maps.Keys(c.Roles)) {
		if len(roles) > 0 && role != Embedding && !slices.Contains(roles, role) {
			err = errors.Join(err, fmt.Errorf("llm.roles: %w",
				options.Unknown("role", role, append(slices.Clone(roles), Embedding))))
		}
		err = errors.Join(err, c.Roles[role].validate("llm.roles."+role+"."))
	}
	return err
}

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func (e Endpoint) validate(prefix string) error {
	var badKey error
	if e.KeyEnv != "" && !variableName.MatchString(e.KeyEnv) { // not quoted: it may be the key itself
		badKey = fmt.Errorf("%skey_env must name an environment variable in capitals, such as OPENAI_API_KEY, "+
			"and not hold the key", prefix)
	}
	return errors.Join(
		badKey,
		checkURL(prefix+"base_url", e.BaseURL),
		options.InRange(prefix+"max_tokens", e.MaxTokens, 0, 1<<24),
		options.InRange(prefix+"context_tokens", e.ContextTokens, 0, 1<<30),
		options.InRange(prefix+"temperature", valueOr(e.Temperature, 0), 0, 2),
		options.InRange(prefix+"input_price", valueOr(e.InputPrice, 0), 0, 1e9),
		options.InRange(prefix+"output_price", valueOr(e.OutputPrice, 0), 0, 1e9),
	)
}

// checkURL never quotes the address, which may hold a secret.
func checkURL(setting, address string) error {
	if address == "" {
		return nil
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return fmt.Errorf("%s is not an http or https address; use one such as http://127.0.0.1:8080/v1", setting)
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return fmt.Errorf("%s holds a password or a query; remove it, and put the key in OPENAI_API_KEY", setting)
	}
	for _, call := range []string{"/chat/completions", "/embeddings"} {
		if strings.HasSuffix(strings.TrimRight(u.Path, "/"), call) {
			return fmt.Errorf("%s ends in %s; remove that part", setting, call)
		}
	}
	return nil
}

// over fills what e leaves out from base. Prices and reasoning belong to a
// model and a key to a server, so none passes to a different one.
func (e Endpoint) over(base Endpoint) Endpoint {
	e.BaseURL = cmp.Or(strings.TrimRight(e.BaseURL, "/"), base.BaseURL)
	if e.BaseURL == base.BaseURL {
		e.KeyEnv = cmp.Or(e.KeyEnv, base.KeyEnv)
		e.Model = cmp.Or(e.Model, base.Model)
		if e.Model == base.Model {
			e.InputPrice = cmp.Or(e.InputPrice, base.InputPrice)
			e.OutputPrice = cmp.Or(e.OutputPrice, base.OutputPrice)
			e.ContextTokens = cmp.Or(e.ContextTokens, base.ContextTokens)
			e.ReasoningEffort = cmp.Or(e.ReasoningEffort, base.ReasoningEffort)
		}
	}
	e.ReasoningEffort = strings.ToLower(e.ReasoningEffort)
	e.MaxTokens = cmp.Or(e.MaxTokens, base.MaxTokens)
	e.Temperature = cmp.Or(e.Temperature, base.Temperature)
	e.CheckPrompt = cmp.Or(e.CheckPrompt, base.CheckPrompt)
	return e
}

func (e Endpoint) priced() bool { return e.InputPrice != nil || e.OutputPrice != nil }

func (e Endpoint) cost(t Tokens) float64 {
	return (float64(t.Input)*valueOr(e.InputPrice, 0) + float64(t.Output)*valueOr(e.OutputPrice, 0)) / 1e6
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}
