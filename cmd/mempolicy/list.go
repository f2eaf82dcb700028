package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/configs"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/policyfile"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

// listings write rows of cells separated by tabs, the first being the header.
var listings = map[string]func(io.Writer){
	"streams": listStreams, "policies": listPolicies, "features": listFeatures, "configs": listConfigs,
}

func newListCommand() *cobra.Command {
	topics := []string{"streams", "policies", "features", "configs"}
	return &cobra.Command{
		Use:       "list [streams|policies|features|configs]",
		Short:     "List the streams, policies, features or ready configs",
		Example:   "  mempolicy list policies",
		Args:      takes(0, 1),
		ValidArgs: topics,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = topics
			} else if !slices.Contains(topics, args[0]) {
				return options.Unknown("list", args[0], topics)
			}
			w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for i, topic := range args {
				if i > 0 {
					fmt.Fprintln(w)
				}
				listings[topic](w)
			}
			return w.Flush()
		},
	}
}

func listStreams(w io.Writer) {
	fmt.Fprintln(w, "STREAM\tSUMMARY")
	for _, k := range stream.Kinds() {
		fmt.Fprintf(w, "%s\t%s\n", k.Name, k.Summary)
	}
}

func listPolicies(w io.Writer) {
	fmt.Fprintln(w, "POLICY\tROLE\tSUMMARY")
	for _, m := range train.Methods() {
		fmt.Fprintf(w, "%s\t%s\t%s\n", m.Name, m.Role, m.Summary)
	}
	fmt.Fprintf(w, "%s\t%s\t%s\n", policyfile.Default, policy.LearnedRole, "trained already; the default of serve")
	fmt.Fprintf(w, "%s\t%s\t%s\n", policyfile.Semantic, policy.LearnedRole, "trained already, with a sentence encoder that is downloaded once")
}

func listFeatures(w io.Writer) {
	fmt.Fprintln(w, "FEATURE\tGROUP\tDECISION")
	for _, k := range policy.Kinds() {
		for _, f := range k.Features() {
			fmt.Fprintf(w, "%s\t%s\t%s\n", f.Name, f.Group, k)
		}
	}
	fmt.Fprintf(w, "(hashed words)\t%s\tany\n", policy.WordsGroup)
}

func listConfigs(w io.Writer) {
	fmt.Fprintln(w, "CONFIG\tDESCRIPTION")
	for _, name := range configs.Names() {
		description := ""
		if config, err := experiments.Load(name); err == nil { // a broken file of that name may hide it
			description = config.Description()
		}
		fmt.Fprintf(w, "%s\t%s\n", name, description)
	}
}
