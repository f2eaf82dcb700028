// Package jsonfile reads JSON and JSON Lines files, with errors that say where
// the fault is. Files are UTF-8, or UTF-16 with a byte order mark.
package jsonfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errEncoding = errors.New("the text is not UTF-8; save the file as UTF-8")

// ErrNotList is Each's error for a file that starts with anything else.
var ErrNotList = errors.New("the file does not hold a JSON list; check the stream's kind and path")

// Read decodes the one value in the file at path.
func Read(path string, dst any) error {
	return decodeFile(path, func(dec *json.Decoder) error { return Explain(dec.Decode(dst)) })
}

// Each visits the elements of the list in the file at path, holding only one
// in memory at a time.
func Each[T any](path string, visit func(*T) error) error {
	return decodeFile(path, func(dec *json.Decoder) error {
		first, err := dec.Token()
		if err != nil {
			return Explain(err)
		}
		if first != json.Delim('[') {
			return ErrNotList
		}
		for n := 1; dec.More(); n++ {
			var element T
			err := Explain(dec.Decode(&element))
			if err == nil {
				err = visit(&element)
			}
			if err != nil {
				return fmt.Errorf("item %d: %w", n, err)
			}
		}
		_, err = dec.Token()
		return Explain(err)
	})
}

func decodeFile(path string, decode func(*json.Decoder) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text := transform.NewReader(bufio.NewReaderSize(file, 1<<16), unicode.BOMOverride(encoding.UTF8Validator))
	dec := json.NewDecoder(text)
	dec.UseNumber()
	if err := decode(dec); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: text follows the first JSON value; remove it, or check the stream's kind", path)
	}
	return nil
}

// Text returns the whole of a file that is in one of the package's encodings, but need not be JSON.
func Text(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if content, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content); err != nil {
		return "", fmt.Errorf("%s: %w", path, Explain(err))
	}
	return string(content), nil
}

// Lines visits the lines of the file at path that are not blank, numbered from
// 1. It stops at a line of more than limitMiB. visit must not retain the line.
func Lines(path string, limitMiB int, visit func(number int, line []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// The buffer holds the longest line allowed. A bufio.Scanner would search
	// a long line again after each of the decoder's short reads.
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), bufferSize(file, limitMiB<<20))
	for number, more := 1, true; more; number++ {
		line, err := text.ReadSlice('\n')
		more = err == nil
		// Files joined with cat keep each one's byte order mark.
		line = bytes.Trim(line, " \t\r\n\ufeff")
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			err = fmt.Errorf("the line is over the limit of %d MiB; put each event on a line of its own", limitMiB)
		case err != nil && !errors.Is(err, io.EOF):
		case len(line) == 0:
			continue
		case !utf8.Valid(line):
			err = errEncoding
		default:
			err = visit(number, line)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	return nil
}

// bufferSize spares a small file a large buffer. UTF-16 grows by less than double when decoded.
func bufferSize(file *os.File, limit int) int {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return int(min(2*info.Size()+1, int64(limit)))
	}
	return limit
}

// Explain rewords an error of encoding/json for someone who has only the file.
func Explain(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := mismatch.Field
		if field == "" {
			field = "the value"
		}
		return fmt.Errorf("%s is a JSON %s where %s belongs; check the stream's kind and the file's format",
			field, mismatch.Value, describe(mismatch.Type))
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not valid JSON (%w); repair the file or download it again", err)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the file is empty or cut short; download it again")
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errEncoding
	}
	return err
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Int:
		return "a whole number without a point"
	default:
		return "a number"
	}
}

// A Scalar is a string, or a number as it was written, except that 3.0 is 3,
// since a table with gaps exports its whole numbers so. Null is empty.
type Scalar string

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '-' || '0' <= data[0] && data[0] <= '9' {
		*s = Scalar(bytes.TrimSuffix(data, []byte(".0")))
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}
