package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/plait-go/plait/exec"
)

// seedFlag is --seed, for which zero is a seed like any other.
type seedFlag struct {
	value uint64
	given bool
}

func (f *seedFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(f, "seed", "make random ops repeatable; without it they draw anew")
}

func (f *seedFlag) Type() string { return "N" }

func (f *seedFlag) String() string {
	if !f.given {
		return ""
	}
	return strconv.FormatUint(f.value, 10)
}

func (f *seedFlag) Set(text string) error {
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return errors.New("a seed is a whole number from 0 to 18446744073709551615")
	}
	f.value, f.given = value, true
	return nil
}

func (f *seedFlag) option() exec.RunOption {
	if !f.given {
		return exec.RunOption{}
	}
	return exec.Seed(f.value)
}
