// Package text analyses a text once, into its size in tokens, its search terms
// and the surface marks that features are made of.
package text

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/vector"
)

// A Doc is an analysed text. It never changes, so it may be shared.
type Doc struct {
	Text   string
	Hash   uint64 // of Text without its outer space
	Tokens int    // o200k tokens
	Length int    // terms, counting repeats
	// Terms are the distinct stems: the content words by ID, then the function words.
	Terms   []Term
	content int
	Tally   Tally // of the content terms
	// Facets are terms for its topics, alone and paired with its subject. A
	// text on more than a few topics has none.
	Facets []Term
	// Pieces are the words inside its identifiers, such as those of CacheWarmer,
	// that are not among Terms.
	Pieces []Term
	// Keys are its first words, hashed into the rows of a table of word weights.
	Keys  []uint16
	Marks [numMarks]uint16
	// Subject is the term of the first name, Speaker if a first-person word
	// comes before any name (but "sister" in "my sister"), and 0 if there is neither.
	Subject uint32
	// Favoured is the term after "favourite", which says of what kind, or 0.
	Favoured  uint32
	Described Described
	Topics    uint32 // a bit for each everyday topic touched on
	Months    uint16 // a bit for each month named, January's being 1<<1
	Year      int16  // the last year named, or 0
	// Vector is its embedding, or nil.
	Vector []float32

	ownParts map[uint64]*Doc // by Hash: its clauses with their own vectors, if Embed made any
	derived  *derivedSlot
}

// Speaker is the Subject of a text in the first person.
const Speaker = 1

// A Term is a stem and how it occurs in one text.
type Term struct {
	ID    uint32 // a hash of the stem, never 0
	Count uint16
	Class Class
}

// A Class is a set of word classes.
type Class uint16

// The word classes.
const (
	Function Class = 1 << iota // carries little meaning of its own
	Name
	Number
	Topical // belongs to an everyday topic
)

// A Tally counts terms as names, numbers, topical words and other words.
type Tally struct{ Names, Numbers, Topical, Other int32 }

// Count adds a term.
func (k *Tally) Count(t Term) {
	switch {
	case t.Class&Number != 0:
		k.Numbers++
	case t.Class&Name != 0:
		k.Names++
	case t.Class&Topical != 0:
		k.Topical++
	default:
		k.Other++
	}
}

// Values counts the terms that could be the value in a statement of fact.
func (k Tally) Values() int { return int(k.Names + k.Numbers + k.Other) }

// Less returns what is left of k without other.
func (k Tally) Less(other Tally) Tally {
	return Tally{max(0, k.Names-other.Names), max(0, k.Numbers-other.Numbers), max(0, k.Topical-other.Topical), max(0, k.Other-other.Other)}
}

// Content returns the terms that are not function words, sorted by ID.
func (d *Doc) Content() []Term { return d.Terms[:d.content] }

// Has reports whether id is one of the content terms.
func (d *Doc) Has(id uint32) bool {
	terms, first := d.Content(), 0
	for n := len(terms); n > 1; n -= n / 2 { // a binary search, with no branch to mispredict
		first += n / 2 & int((int64(terms[first+n/2].ID)-int64(id)-1)>>63)
	}
	return first < len(terms) && terms[first].ID == id
}

// Shared yields the terms of a that are also in b. Both are sorted by ID.
func Shared(a, b []Term) iter.Seq[Term] {
	return func(yield func(Term) bool) {
		for i, j := 0, 0; i < len(a) && j < len(b); {
			x, y := a[i].ID, b[j].ID
			if x == y && !yield(a[i]) {
				return
			}
			gap := int64(x) - int64(y) // each steps on unless it is ahead, with no branch to mispredict
			i, j = i+int(uint64(gap-1)>>63), j+int(uint64(-gap-1)>>63)
		}
	}
}

// FunctionWords returns the terms that are function words, sorted by ID.
func (d *Doc) FunctionWords() []Term { return d.Terms[d.content:] }

type storedDoc struct {
	Text   string    `json:"text"`
	Vector []float32 `json:"vector,omitempty"` // only where packing would change it
	Packed []byte    `json:"packed,omitempty"`
}

// MarshalJSON stores only the text, with its embedding if it has one, so that
// stored entries outlive changes to the analysis.
func (d *Doc) MarshalJSON() ([]byte, error) {
	if d.Vector == nil {
		return json.Marshal(d.Text)
	}
	if packed := vector.Pack(d.Vector); slices.Equal(vector.Unpack(packed), d.Vector) {
		return json.Marshal(storedDoc{Text: d.Text, Packed: packed})
	}
	return json.Marshal(storedDoc{Text: d.Text, Vector: d.Vector})
}

// UnmarshalJSON analyses the text again.
func (d *Doc) UnmarshalJSON(b []byte) error {
	var stored storedDoc
	var into any = &stored
	if bytes.HasPrefix(b, []byte(`"`)) {
		into = &stored.Text
	}
	if err := json.Unmarshal(b, into); err != nil {
		return err
	}
	*d = *Analyse(stored.Text).WithVector(stored.Vector).WithVector(vector.Unpack(stored.Packed))
	return nil
}
