package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments/answers"
	"github.com/mempolicy/mempolicy/internal/base/progress"
)

func newAnswerCommand() *cobra.Command {
	var o answers.Options
	var seeds []uint
	cmd := &cobra.Command{
		Use:   "answer DIR",
		Short: "Score a finished run by a model's answers",
		Long: `Have a model answer each test question of the run in DIR from the context that each policy
gave, and score the answers. Nothing is trained again. Set OPENAI_BASE_URL and OPENAI_API_KEY first.

The scores are f1, exact, judged, locomo-f1, bleu1, longmemeval, beam, rubric and ordering.
Replies are cached, so after a cap or an interruption the same command resumes.`,
		Example: `  mempolicy answer runs/mine --dry-run
  mempolicy answer runs/mine --only salience,neural --seeds 1 --sample 30
  mempolicy answer runs/mine --scores f1,judged --set llm.roles.judge.model=big --set llm.cap_tokens=2000000`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, names := range [][]string{o.Only, o.Scores} {
				for i := range names {
					names[i] = strings.TrimSpace(names[i])
				}
			}
			for _, seed := range seeds {
				o.Seeds = append(o.Seeds, uint64(seed))
			}
			bar := progress.NewBar(cmd.ErrOrStderr())
			defer bar.Clear()
			o.Log, o.Progress = cmd.ErrOrStderr(), func(done, all int) {
				if bar.Set(fmt.Sprintf("%d/%d contexts", done, all), float64(done)/float64(all)); done == all {
					bar.Clear()
				}
			}
			return answers.Score(cmd.Context(), args[0], o, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Out, "out", "", "write into `DIR` (default answers, in the run's folder)")
	flags.StringSliceVar(&o.Scores, "scores", nil, "give the scores with these `NAMES` (default those that suit the data set)")
	flags.StringSliceVar(&o.Only, "only", nil, "answer only for the policies with these `NAMES`")
	flags.UintSliceVar(&seeds, "seeds", nil, "answer only under these `SEEDS` of the run")
	flags.IntVar(&o.Sample, "sample", 0, "ask at most `N` questions of each episode")
	flags.StringVar(&o.Baseline, "baseline", "", "compare the others with the policy `NAME` (default the run's baseline, or its best rule)")
	flags.StringArrayVar(&o.Set, "set", nil, "override a key of [llm] or a stream's path, as `KEY=VALUE`; may be repeated")
	flags.BoolVar(&o.ChangedData, "changed-data", false, "accept data whose hash is no longer the run's")
	flags.BoolVar(&o.DryRun, "dry-run", false, "estimate what the models would cost, and write nothing")
	return cmd
}
