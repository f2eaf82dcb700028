package memory

import (
	"encoding/json"
	"maps"
	"math"

	"github.com/mempolicy/mempolicy/internal/base/table"
)

// Counts records in how many texts each hashed stem has been seen, whether or
// not they were kept. The zero value is empty.
type Counts struct {
	texts    int
	stems    table.Table[uint32]
	logTexts float32
}

// mostStems bounds Counts. Past it every count is halved, which forgets the
// stems seen only once.
const mostStems = 1 << 17

// Add counts a text.
func (c *Counts) Add(d *Doc) {
	for _, t := range d.Terms {
		*c.stems.At(t.ID)++
	}
	c.setTexts(c.texts + 1)
	for c.stems.Len() > mostStems {
		var halved table.Table[uint32]
		for id, n := range c.stems.All() {
			if n > 1 {
				*halved.At(id) = n / 2
			}
		}
		c.stems = halved
		c.setTexts(c.texts / 2)
	}
}

// imaginedTexts keeps the first few texts from making every word look common.
const imaginedTexts = 20

func (c *Counts) setTexts(n int) {
	c.texts, c.logTexts = n, float32(math.Log(float64(n+imaginedTexts)))
}

// Seen returns the number of texts that held a stem.
func (c *Counts) Seen(term uint32) int { return int(c.stems.Get(term)) }

// Rarity is 1 − log(seen)/log(texts): 1 for a stem seen at most once, and near
// 0 for one in every text.
func (c *Counts) Rarity(term uint32) float32 { return c.RarityAt(c.Seen(term)) }

// RarityAt is the Rarity of a stem that was in seen texts.
func (c *Counts) RarityAt(seen int) float32 {
	if seen < len(smallLogs) && c.logTexts > 0 {
		return 1 - smallLogs[max(seen, 1)]/c.logTexts
	}
	return c.commonRarity(seen)
}

func (c *Counts) commonRarity(seen int) float32 {
	if seen <= 1 {
		return 1
	}
	return 1 - float32(math.Log(float64(seen)))/c.logTexts
}

var smallLogs = func() (logs [1024]float32) {
	for i := range logs {
		logs[i] = float32(math.Log(float64(i)))
	}
	return logs
}()

// Reset empties the counts and keeps their room.
func (c *Counts) Reset() {
	c.stems.Clear()
	c.setTexts(0)
}

type storedCounts struct {
	Texts int               `json:"texts"`
	Stems map[uint32]uint32 `json:"stems"`
}

// MarshalJSON implements json.Marshaler.
func (c *Counts) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedCounts{c.texts, maps.Collect(c.stems.All())})
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Counts) UnmarshalJSON(b []byte) error {
	var stored storedCounts
	if err := json.Unmarshal(b, &stored); err != nil {
		return err
	}
	c.Reset()
	c.setTexts(stored.Texts)
	for id, n := range stored.Stems {
		*c.stems.At(id) = n
	}
	return nil
}
