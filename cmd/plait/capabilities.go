package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/plait-go/plait/lower"
)

func capabilitiesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "capabilities",
		Short: "Print what each op can do, for each dtype, on this machine",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table, err := lower.Capabilities()
			if err != nil {
				return err
			}
			if asJSON {
				return writeCapabilitiesJSON(cmd.OutOrStdout(), table)
			}
			w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(w, "backend", table.Backend())
			kernels := lower.Kernels()
			fmt.Fprintf(w, "kernels %v: %s\n", kernels.Mode, kernels.Reason)
			for _, cells := range capabilityCells(table) {
				fmt.Fprintln(w, strings.Join(cells, "\t"))
			}
			return w.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every op and dtype, unsupported ones too, as JSON")
	return cmd
}

// capabilityCells returns a heading, and a line for each op and each set of its dtypes that are alike.
func capabilityCells(table *lower.Table) [][]string {
	lines := [][]string{{"op", "dtypes", "output"}}
	for _, axis := range lower.Axes() {
		lines[0] = append(lines[0], axis.String())
	}
	for _, row := range table.Rows() {
		if row.Output == 0 {
			continue
		}
		line := []string{row.Op, row.DType.String(), "same"}
		if row.Output != row.DType {
			line[2] = row.Output.String()
		}
		for _, axis := range lower.Axes() {
			line = append(line, row.Level(axis).String())
		}
		if i := slices.IndexFunc(lines, func(l []string) bool { return l[0] == line[0] && slices.Equal(l[2:], line[2:]) }); i >= 0 {
			lines[i][1] += " " + line[1]
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}

func writeCapabilitiesJSON(w io.Writer, table *lower.Table) error {
	rows := make([]map[string]string, 0, len(table.Rows()))
	for _, row := range table.Rows() {
		fields := map[string]string{"op": row.Op, "dtype": row.DType.String()}
		if row.Output != 0 {
			fields["output_dtype"] = row.Output.String()
		}
		for _, axis := range lower.Axes() {
			fields[strings.ReplaceAll(axis.String(), " ", "_")] = row.Level(axis).String()
		}
		rows = append(rows, fields)
	}
	kernels := lower.Kernels()
	return json.NewEncoder(w).Encode(struct {
		Backend string              `json:"backend"`
		Mode    string              `json:"kernel_mode"`
		Reason  string              `json:"kernel_mode_reason"`
		Rows    []map[string]string `json:"rows"`
	}{table.Backend(), kernels.Mode.String(), kernels.Reason, rows})
}
