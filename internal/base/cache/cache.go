// Package cache is a write-once map on disk that several processes can share.
//
// It is one append-only file of checksummed records, so 100,000 small values
// cost no more than their bytes. Writers take turns under a file lock. Readers
// need none: a record that is unfinished or damaged fails its checksum and is
// passed over. The first record of a key wins, in every process.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// A record on disk is the magic, a CRC-32 of all that follows it, the value's length, the key and the value.
const (
	magic      = "\xffmp1"
	headerSize = len(magic) + 4 + 4 + len(Key{})
)

// A Key names a value.
type Key [16]byte

// KeyOf hashes strings into a key.
func KeyOf(parts ...string) Key {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return Key(h.Sum(nil))
}

// A Record is a key and its value.
type Record struct {
	Key   Key
	Value []byte
}

// A Cache is safe for concurrent use. It holds the file's values in memory.
type Cache struct {
	path   string
	fix    string
	mu     sync.RWMutex
	values map[Key][]byte
	read   int64       // the end of the last whole record seen
	file   fs.FileInfo // the file that read refers to
}

// New returns the cache at path, which is made on the first Put. With no path, it is in memory only.
// Its errors end with fix, which tells the user how to move it.
func New(path, fix string) *Cache { return &Cache{path: path, fix: fix, values: map[Key][]byte{}} }

// Has reports whether key has been seen, without looking at the disk.
func (c *Cache) Has(key Key) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	_, found := c.values[key]
	return found
}

// Get returns the value of key, which the caller must not change.
func (c *Cache) Get(key Key) (value []byte, found bool, err error) {
	c.mu.RLock()
	value, found = c.values[key]
	c.mu.RUnlock()
	if found || c.path == "" {
		return value, found, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.catchUp(); err != nil {
		return nil, false, c.explain(err)
	}
	value, found = c.values[key]
	return value, found, nil
}

// Hold keeps records in memory only, and returns the values that their keys now have.
func (c *Cache) Hold(records ...Record) [][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hold(records)
}

func (c *Cache) hold(records []Record) [][]byte {
	values := make([][]byte, len(records))
	for i, r := range records {
		if _, found := c.values[r.Key]; !found {
			c.values[r.Key] = r.Value
		}
		values[i] = c.values[r.Key]
	}
	return values
}

// Put stores the records whose keys are new, and returns the values that the keys now have.
func (c *Cache) Put(records ...Record) ([][]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.path != "" {
		if err := c.write(records); err != nil {
			return nil, c.explain(err)
		}
	}
	return c.hold(records), nil
}

func (c *Cache) write(records []Record) error {
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	unlock, err := lockedfile.MutexAt(c.path + ".lock").Lock()
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.catchUp(); err != nil {
		return err
	}
	var b []byte
	for _, r := range records {
		if _, found := c.values[r.Key]; !found {
			b = appendRecord(b, r)
		}
	}
	f, err := os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(b)
	return errors.Join(err, f.Close())
}

func appendRecord(b []byte, r Record) []byte {
	body := binary.LittleEndian.AppendUint32(nil, uint32(len(r.Value)))
	body = append(append(body, r.Key[:]...), r.Value...)
	b = binary.LittleEndian.AppendUint32(append(b, magic...), crc32.ChecksumIEEE(body))
	return append(b, body...)
}

// catchUp reads what has been appended since it last looked.
func (c *Cache) catchUp() error {
	f, err := os.Open(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		c.read = 0
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !os.SameFile(info, c.file) || info.Size() < c.read { // it was deleted and begun again
		c.file, c.read = info, 0
	}
	tail := make([]byte, info.Size()-c.read)
	if _, err := f.ReadAt(tail, c.read); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	c.read += int64(c.scan(tail))
	return nil
}

// scan keeps the whole records in b, and returns where the last one ends.
func (c *Cache) scan(b []byte) (end int) {
	for at := 0; ; {
		skip := bytes.Index(b[at:], []byte(magic))
		if skip < 0 {
			return end
		}
		at += skip
		r, ok := parseRecord(b[at:])
		if !ok {
			at++
			continue
		}
		if _, found := c.values[r.Key]; !found {
			c.values[r.Key] = r.Value
		}
		at += headerSize + len(r.Value)
		end = at
	}
}

func parseRecord(b []byte) (r Record, ok bool) {
	if len(b) < headerSize {
		return r, false
	}
	sum, size := binary.LittleEndian.Uint32(b[4:]), binary.LittleEndian.Uint32(b[8:])
	if int64(size) > int64(len(b)-headerSize) {
		return r, false
	}
	end := headerSize + int(size)
	return Record{Key(b[12:]), b[headerSize:end:end]}, crc32.ChecksumIEEE(b[8:end]) == sum
}

func (c *Cache) explain(err error) error { return fmt.Errorf("the model cache: %w; %s", err, c.fix) }
