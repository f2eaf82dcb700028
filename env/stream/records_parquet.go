package stream

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"
)

// readParquet visits the rows of a file in the format in which Hugging Face publishes data sets.
func readParquet(path string, visit func(record) error) (err error) {
	unreadable := func(cause any) error {
		return fmt.Errorf("%s cannot be read as Parquet (%v); download it again, or save it as JSON Lines", path, cause)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer func() { // the library reports a bad file by panicking
		if cause := recover(); cause != nil {
			err = unreadable(cause)
		}
	}()
	rows := parquet.NewReader(file)
	defer rows.Close()
	for number := 1; ; number++ {
		row := map[string]any{}
		if err := rows.Read(&row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return unreadable(err)
		}
		if err := visit(row); err != nil {
			return fmt.Errorf("%s: row %d: %w", path, number, err)
		}
	}
}
