package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/policyfile"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

const (
	defaultDatabase = "mempolicy.db"
	cutoffUsage     = "have a rule leave out hits below this `SHARE` of the best score"
)

// memoryFlags are shared by the commands that open a memory.
type memoryFlags struct {
	path, policy string
	cutoff       float64
	days         uint16
	options      serve.Options
	model        string
	llmKeys      map[string]string
}

func (f *memoryFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.options.CacheSize = serve.DefaultCacheSize
	flags.StringVar(&f.path, "db", defaultDatabase, "keep the memory in this SQLite `FILE`")
	flags.StringVar(&f.policy, "policy", "", "a policy `FILE`, a rule, builtin or builtin-semantic (default the database's last, or builtin)")
	flags.IntVar(&f.options.Memory, "memory", 0, "each scope's budget, `N` tokens, which the database keeps (default the policy's, or 4096 for a rule)")
	flags.IntVar(&f.options.Context, "context", 0, "a recall's budget, `N` tokens, which the database keeps (default the policy's, or 1024 for a rule)")
	flags.Float64Var(&f.cutoff, "cutoff", 0, cutoffUsage)
	flags.StringVar(&f.model, "model", "", "the model `NAME` for a policy's writer, at OPENAI_BASE_URL (default MEMPOLICY_MODEL, or the server's only one)")
	flags.StringToStringVar(&f.llmKeys, "llm", nil, "set any key of a config's [llm] for the writer, as `cap_tokens=1000000`")
	flags.BoolVar(&f.options.Redact, "redact", false, "take keys and passwords out of messages, metadata and queries before they are stored")
	flags.Uint16Var(&f.days, "max-days", 0, "prune the transcript and log after `N` days (default no limit)")
	flags.Var((*fileSizeFlag)(&f.options.MaxSize), "max-size", "prune the oldest of the transcript and log past this size (default the database's last, or 1 GiB)")
	flags.Var((*fileSizeFlag)(&f.options.CacheSize), "cache", "keep about this much of the scopes in RAM")
}

func (f *memoryFlags) addExploration(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.options.Explore, "explore", 0, "reverse the choice on the nth best hit with chance `RATE`/n, and log each probability for ope")
	cmd.Flags().Uint64Var(&f.options.Seed, "seed", 1, "the `SEED` of exploration")
}

// with opens the memory for the length of use.
func (f *memoryFlags) with(cmd *cobra.Command, use func(*serve.Memory) error) (err error) {
	f.options.MaxAge = time.Duration(f.days) * 24 * time.Hour
	f.options.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if f.options.Policy, err = f.readPolicy(); err != nil {
		return err
	}
	if f.options.LLM, err = f.connect(); err != nil {
		return err
	}
	inherited := f.policy == "" && f.lastPolicy() != nil
	m, err := serve.Open(f.path, f.options)
	if err != nil {
		return err
	}
	f.logPolicy(m)
	const undo = "--policy NAME starts again from a policy's own"
	if f.options.Memory != 0 || f.options.Context != 0 || f.cutoff != 0 {
		f.options.Log.Info("the database keeps these settings for later starts; " + undo)
	} else if inherited {
		f.options.Log.Info("the policy and its budgets are those that the database was last given; " + undo)
	}
	return errors.Join(use(m), m.Close())
}

// connect returns nil unless the flags or the first policy ask for a model, so that
// a policy swapped in later cannot send messages anywhere unasked.
func (f *memoryFlags) connect() (*llm.Client, error) {
	first := f.options.Policy
	if first == nil {
		first, _ = f.namedOrLastPolicy() // opening the memory will say what is wrong
	}
	if f.model == "" && f.llmKeys == nil && (first == nil || !first.Writer.UsesLLM()) {
		return nil, nil
	}
	config := llm.Config{Cache: "off"} // a cache would keep text that has been erased
	config.Model = f.model
	return newClient(config, f.llmKeys)
}

// newClient applies the keys of --llm to a config.
func newClient(config llm.Config, keys map[string]string) (*llm.Client, error) {
	if err := options.Decode(typedOptions(keys), &config); err != nil {
		return nil, fmt.Errorf("--llm: %w", err)
	}
	return llm.New(config)
}

func (f *memoryFlags) logPolicy(m *serve.Memory) {
	p := m.Policy()
	f.options.Log.Info("using policy", "name", p.Name, "hash", p.Hash, "memory", p.Memory, "context", p.Context)
	if p.Name == policyfile.Default && f.policy == "" {
		f.options.Log.Info("--policy " + policyfile.Semantic + " also matches by meaning, after one download of 91 MB")
	}
}

// readPolicy returns nil if the flags leave the choice to the database.
func (f *memoryFlags) readPolicy() (*policy.File, error) {
	if f.policy == "" && f.cutoff == 0 {
		return nil, nil
	}
	file, err := f.namedOrLastPolicy()
	if err == nil && f.cutoff != 0 {
		err = setCutoff(file, f.cutoff)
	}
	return file, err
}

func (f *memoryFlags) namedOrLastPolicy() (*policy.File, error) {
	if f.policy != "" {
		return servedPolicy(f.policy)
	}
	if last := f.lastPolicy(); last != nil {
		return policy.DecodeWithWriter(last)
	}
	return serve.Builtin(), nil
}

// lastPolicy returns nil if the database has none or cannot be read, which opening it will report.
func (f *memoryFlags) lastPolicy() []byte {
	db, err := database.Read(f.path)
	if err != nil {
		return nil
	}
	defer db.Close()
	last, _ := db.Setting(database.PolicySetting)
	return last
}

func servedPolicy(name string) (*policy.File, error) {
	rule, notRule := policy.FindRule(name)
	if notRule == nil {
		return ruleAsEvaluated(rule), nil
	}
	b, err := policyfile.Read(name)
	if errors.Is(err, os.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		if _, notMethod := train.Find(name); notMethod == nil {
			return nil, fmt.Errorf("%s is not a rule; train a policy with `mempolicy run`, and name the file from `mempolicy export`", name)
		}
		return nil, notRule
	} else if err != nil {
		return nil, fmt.Errorf("%w; name a file from `mempolicy export`, or a rule", err)
	}
	file, err := policy.DecodeWithWriter(b)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return file, nil
}

func setCutoff(f *policy.File, cutoff float64) error {
	spec := f.Policy.Part(policy.Recall)
	if spec.Rule == "" {
		return fmt.Errorf("--cutoff is for rules, and %s retrieves by a learned model; leave it out", f.Name)
	}
	if spec.Params == nil {
		spec.Params = map[string]float64{}
	}
	spec.Params["cutoff"] = cutoff
	return nil
}

// ruleAsEvaluated gives a rule the settings that eval does.
func ruleAsEvaluated(rule policy.Rule) *policy.File {
	f := &policy.File{Format: policy.Format, Name: rule.Name, Role: policy.RuleRole,
		Settings: policy.DefaultSettings(4096, 1024), Policy: policy.Spec{Rule: rule.Name}}
	f.Settings.EvictSample, f.Settings.Seed = 0, 1
	if rule.Unbounded {
		f.Settings.Memory = policy.MostTokens
	}
	return f
}

func (f *memoryFlags) reloadOnHangup(m *serve.Memory) (stop func()) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		for range hangups {
			file, err := f.readPolicy()
			if file != nil && err == nil {
				err = m.SetPolicy(file)
			}
			if err != nil {
				f.options.Log.Error("the old policy stays", "error", err)
			}
			f.logPolicy(m)
		}
	}()
	return func() {
		signal.Stop(hangups)
		close(hangups)
	}
}

// A fileSizeFlag is a size such as 500MB or 2GiB.
type fileSizeFlag int64

func (s *fileSizeFlag) Type() string { return "size" }

func (s *fileSizeFlag) String() string {
	if *s == 0 {
		return "" // so that the help shows no default
	}
	return humanize.IBytes(uint64(*s))
}

func (s *fileSizeFlag) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1e6 || size > 1<<50 {
		return errors.New("use a size of at least 1MB, such as 500MB or 2GiB")
	}
	*s = fileSizeFlag(size)
	return nil
}
