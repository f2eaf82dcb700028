package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/mempolicy/mempolicy/internal/base/cache"
)

const (
	defaultKeyEnv = "OPENAI_API_KEY"
	openAIURL     = "https://api.openai.com/v1"
)

// A Client calls the models of one [Config]. It is safe for concurrent use,
// and a run should share one, since the cap and the usage are its own.
type Client struct {
	*connection
	own *meter // the usage of this client alone, if it is a branch
}

// A connection is what a client shares with its branches.
type connection struct {
	config    Config // with defaults and the environment filled in
	http      *http.Client
	slots     chan struct{}
	meter     *meter
	replies   *cache.Cache
	vectors   *cache.Cache
	inFlight  claims
	sleep     func(context.Context, time.Duration) error
	routesMu  sync.Mutex
	routeByID map[string]*route
}

// New makes a client, without calling any server.
func New(config Config) (*Client, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	config, err := config.resolve()
	if err != nil {
		return nil, err
	}
	c := &Client{connection: &connection{
		config: config,
		// A redirect could carry the prompt and the key to a server that was never named.
		http:      &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		slots:     make(chan struct{}, config.Concurrency),
		meter:     newMeter(config),
		sleep:     sleep,
		routeByID: map[string]*route{},
	}}
	if config.Cache == "off" {
		c.replies, c.vectors = cache.New("", ""), cache.New("", "")
		return c, nil
	}
	const fix = `set llm.cache to a folder that can be written, or to "off"`
	c.replies = cache.New(filepath.Join(config.Cache, "replies"), fix)
	c.vectors = cache.New(filepath.Join(config.Cache, "vectors"), fix)
	return c, nil
}

// Branch returns a client that shares c's servers, cache, cap and spending, and
// whose [Client.Usage] counts its own calls alone.
func (c *Client) Branch() *Client { return &Client{c.connection, newMeter(Config{})} }

// resolve fills in what the config leaves to the environment and the defaults.
func (c Config) resolve() (Config, error) {
	c.KeyEnv = cmp.Or(c.KeyEnv, defaultKeyEnv)
	c.Model = cmp.Or(c.Model, getenv("MEMPOLICY_MODEL"))
	c.BaseURL = strings.TrimRight(cmp.Or(c.BaseURL, getenv("OPENAI_BASE_URL")), "/")
	// Only OpenAI's own variable implies OpenAI's server.
	if c.BaseURL == "" && c.KeyEnv == defaultKeyEnv && getenv(defaultKeyEnv) != "" {
		c.BaseURL = openAIURL
	}
	embedding := c.Roles[Embedding]
	embedding.BaseURL = cmp.Or(embedding.BaseURL, getenv("MEMPOLICY_EMBEDDING_URL"))
	embedding.Model = cmp.Or(embedding.Model, getenv("MEMPOLICY_EMBEDDING_MODEL"))
	roles := map[string]Endpoint{}
	maps.Copy(roles, c.Roles)
	roles[Embedding] = embedding
	c.Roles = roles
	if err := errors.Join(checkURL("OPENAI_BASE_URL", c.BaseURL), checkURL("MEMPOLICY_EMBEDDING_URL", embedding.BaseURL)); err != nil {
		return c, err
	}
	hasServer := func(e Endpoint) bool { return e.BaseURL != "" }
	if !c.DryRun && !hasServer(c.Endpoint) && !slices.ContainsFunc(slices.Collect(maps.Values(roles)), hasServer) {
		return c, ErrNotConfigured
	}

	c.Timeout = cmp.Or(c.Timeout, 300)
	c.Retries = cmp.Or(c.Retries, new(5))
	c.Concurrency = cmp.Or(c.Concurrency, 4)
	c.EmbedChars = cmp.Or(c.EmbedChars, 1000)
	c.EmbedBatch = cmp.Or(c.EmbedBatch, 64)
	if c.Cache = cmp.Or(c.Cache, getenv("MEMPOLICY_LLM_CACHE")); c.Cache == "" {
		dir, err := os.UserCacheDir()
		if err != nil {
			return c, fmt.Errorf("%w; set llm.cache to a folder", err)
		}
		c.Cache = filepath.Join(dir, "mempolicy", "llm")
	}
	return c, nil
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// DryRun reports whether replies are placeholders, whose scores mean nothing.
func (c *Client) DryRun() bool { return c.config.DryRun }

// Prompts returns the folder of the user's prompts, or "".
func (c *Client) Prompts() string { return c.config.Prompts }

// Concurrency returns the most requests that are in flight at once.
func (c *Client) Concurrency() int { return c.config.Concurrency }

// EmbedChars returns how many characters of a text are embedded.
func (c *Client) EmbedChars() int { return c.config.EmbedChars }

// Model returns the name of a role's model. If none is set it asks the server.
func (c *Client) Model(ctx context.Context, role string) (string, error) {
	r, err := c.route(ctx, role)
	if err != nil {
		return "", err
	}
	return r.Model, nil
}

// Identity returns the settings that decide a role's replies.
func (c *Client) Identity(ctx context.Context, role string) (Endpoint, error) {
	r, err := c.route(ctx, role)
	if err != nil {
		return Endpoint{}, err
	}
	return Endpoint{Model: r.Model, MaxTokens: r.MaxTokens, Temperature: r.Temperature, ReasoningEffort: r.ReasoningEffort}, nil
}

// A route is where the requests of one role go.
type route struct {
	Endpoint
	role      string
	key       string
	dialect   dialect
	reasoning reasoning
}

// setting names a key of the route's table, for an error.
func (r *route) setting(key string) string {
	if r.role == Embedding {
		return "llm.roles.embedding." + key
	}
	return fmt.Sprintf("llm.%s (or llm.roles.%s.%[1]s)", key, r.role)
}

// shorten says how to make this role's prompts shorter.
func (r *route) shorten() string {
	switch r.role {
	case "writer":
		return "lower agent.writer.batch"
	case "reader":
		return "lower budget.context (for full-context, writer.tokens)"
	case "solver":
		return "lower budget.context"
	}
	return "shorten its prompt with llm.prompts"
}

func (c *Client) route(ctx context.Context, role string) (*route, error) {
	return c.routeTo(ctx, role, "")
}

// routeTo is route for a caller that needs one model, unless that is "".
func (c *Client) routeTo(ctx context.Context, role, model string) (*route, error) {
	if role == "" {
		return nil, errors.New("llm: a request has no purpose")
	}
	c.routesMu.Lock()
	defer c.routesMu.Unlock()
	if r := c.routeByID[role+" "+model]; r != nil {
		return r, nil
	}
	r := &route{Endpoint: c.endpoint(role), role: role}
	r.key = getenv(r.KeyEnv)
	r.Model = cmp.Or(r.Model, model)
	switch {
	case model != "" && r.Model != model: // many servers ignore the name, and would answer with their own model
		return nil, fmt.Errorf("the policy needs the model %s, but %s or its variable names %s; serve the first, and name it there",
			model, r.setting("model"), r.Model)
	case r.BaseURL == "" && c.config.DryRun:
	case r.BaseURL == "":
		return nil, fmt.Errorf("llm %s: %w", role, ErrNotConfigured)
	case c.config.CapCost > 0 && !r.priced():
		return nil, fmt.Errorf("llm.cap_cost is set, but %s has no price; set %s and output_price, to 0 if it is free",
			role, r.setting("input_price"))
	case r.Model == "":
		if err := c.findModel(ctx, r); err != nil {
			return nil, err
		}
	}
	c.routeByID[role+" "+model] = r
	return r, nil
}

// Cost returns the price of a role's tokens, or nil if it has no prices.
func (c *Client) Cost(role string, t Tokens) *float64 {
	return (&account{endpoint: c.endpoint(role)}).price(t)
}

func (c *Client) endpoint(role string) Endpoint {
	base := c.config.Endpoint
	if role == Embedding { // a chat model is no default for it
		base = Endpoint{BaseURL: base.BaseURL, KeyEnv: base.KeyEnv}
	}
	return c.config.Roles[role].over(base)
}

// findModel takes the server's only model. Among several it does not guess,
// since the choice decides both the results and the bill.
func (c *Client) findModel(ctx context.Context, r *route) error {
	variable := "MEMPOLICY_MODEL"
	if r.role == Embedding {
		variable = "MEMPOLICY_EMBEDDING_MODEL"
	}
	fix := fmt.Sprintf("set %s or %s", variable, r.setting("model"))
	var list openai.ModelsList
	_, err := c.send(ctx, r, nil, func(ctx context.Context, api *openai.Client) (err error) {
		list, err = api.ListModels(ctx)
		return err
	})
	if e, ok := errors.AsType[*ServerError](err); ok && e.Status == http.StatusNotFound {
		e.Fix = "the server lists no models: check that its address ends in /v1, or " + fix
	}
	if err != nil {
		return err
	}
	if len(list.Models) == 1 && list.Models[0].ID != "" {
		r.Model = list.Models[0].ID
		return nil
	}
	var names []string
	for _, m := range list.Models {
		names = append(names, m.ID)
	}
	slices.Sort(names)
	return r.failure(0, fmt.Sprintf("no model is named, and the server offers %d: %s", len(names), strings.Join(names, ", ")), fix)
}
