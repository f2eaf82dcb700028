package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/rivo/uniseg"
)

// A charsmap is SentencePiece's table of replacements. It is stored as the size
// of a double-array trie, the trie, and the replacements, each ended by a zero.
type charsmap struct {
	trie         []byte
	replacements string
}

func parseCharsmap(b []byte) (charsmap, error) {
	if len(b) < 4 || int64(binary.LittleEndian.Uint32(b)) > int64(len(b)-4) {
		return charsmap{}, errors.New("the precompiled_charsmap is cut short")
	}
	end := 4 + binary.LittleEndian.Uint32(b)
	return charsmap{b[4:end], string(b[end:])}, nil
}

// normalise replaces a short cluster of characters as a whole where it can, and
// any other one character at a time, as the models' own tokenizer does.
func (m charsmap) normalise(text string) string {
	var b strings.Builder
	for cluster, state := "", -1; text != ""; {
		cluster, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if to, found := m.find(cluster); found && len(cluster) < 6 {
			b.WriteString(to)
			continue
		}
		for _, r := range cluster {
			to, _ := m.find(string(r))
			b.WriteString(to)
		}
	}
	return b.String()
}

// find returns the replacement of the shortest start of s that has one, or else s.
func (m charsmap) find(s string) (to string, found bool) {
	const leaf, label = 1 << 8, 1<<31 | 0xff
	at := children(m.unit(0))
	for i := 0; i < len(s) && s[i] != 0; i++ {
		at ^= uint32(s[i])
		unit := m.unit(at)
		if unit&label != uint32(s[i]) {
			break
		}
		if at ^= children(unit); unit&leaf != 0 {
			start := min(int(m.unit(at)&^(1<<31)), len(m.replacements))
			to, _, _ = strings.Cut(m.replacements[start:], "\x00")
			return to, true
		}
	}
	return s, false
}

func (m charsmap) unit(at uint32) uint32 {
	if at >= uint32(len(m.trie)/4) {
		return 0
	}
	return binary.LittleEndian.Uint32(m.trie[4*at:])
}

// children returns where a node's children are, relative to it. Bit 9 scales that by 256.
func children(unit uint32) uint32 { return unit >> 10 << (unit >> 9 & 1 * 8) }
