package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// RecordSpending tells log what a client has spent, and adds that to the record in dir.
func RecordSpending(dir string, client *llm.Client, log io.Writer) error {
	for _, note := range client.Notes() {
		fmt.Fprintf(log, "note: %s\n", note)
	}
	spending := client.Spending()
	if len(spending) == 0 {
		return nil
	}
	fmt.Fprintf(log, "Sent to models by this command\n%s\n", results.SpendingTable(spending))
	f, err := os.OpenFile(filepath.Join(dir, results.SpendingFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(spending), f.Close())
}
