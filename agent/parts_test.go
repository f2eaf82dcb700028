package agent

import (
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A talk is an agent with parts that plays fifo.
type talk struct {
	*Agent
	t    *testing.T
	said []*memory.Doc
}

func newTalk(t *testing.T, budget int) *talk {
	settings := policy.DefaultSettings(budget, 100)
	settings.Parts = true
	a, err := New(settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &talk{Agent: a, t: t}
}

func (k *talk) settle(err error) {
	k.t.Helper()
	fifo, _ := (&policy.Spec{Rule: "fifo"}).Compile()
	if err == nil {
		_, err = k.Settle(k.t.Context(), fifo)
	}
	if err != nil {
		k.t.Fatal(err)
	}
}

func (k *talk) say(role, text string) {
	k.t.Helper()
	k.said = append(k.said, memory.Analyse(text))
	_, err := k.Observe(Message{Doc: k.said[len(k.said)-1], Role: role})
	k.settle(err)
}

func (k *talk) erase(event int) {
	k.t.Helper()
	k.settle(k.eraseOnly(k.said[event-1], []int{event}, func(event int) *memory.Doc { return k.said[event-1] }))
}

func (k *talk) expect(want ...string) {
	k.t.Helper()
	var got []string
	for _, e := range k.Store().Entries() {
		got = append(got, e.Doc.Text)
	}
	if !slices.Equal(got, want) {
		k.t.Errorf("the memory holds %q, want %q", got, want)
	}
}

func TestPartsAreShortenedOnlyUnderPressure(t *testing.T) {
	k := newTalk(t, 14)
	k.say("user", "The car is red. The van is blue.")
	k.expect("The car is red.", "The van is blue.")
	k.say("user", "The bus is green.")
	k.expect("car red", "The van is blue.", "The bus is green.")
}

func TestAMergedEntryIsRemadeWhenOneOfItsMessagesIsErased(t *testing.T) {
	k := newTalk(t, 9)
	k.say("user", "I keep bees")
	k.say("user", "I keep bees in locker 4821")
	k.expect("I keep bees in locker 4821")
	if sources := k.Store().Entries()[0].Sources; !slices.Equal(sources, []int{1, 2}) {
		t.Errorf("its sources are %v", sources)
	}
	k.erase(2)
	k.expect("I keep bees")
}

func TestErasingAQuestionTakesItOutOfItsShortReply(t *testing.T) {
	k := newTalk(t, 100)
	k.say("assistant", "When does your train leave?")
	k.say("user", "6:40")
	k.expect("When does your train leave?", "When does your train leave? → 6:40")
	k.erase(1)
	k.expect("6:40")
}

func TestEchoesOfHeldTextAreNotStored(t *testing.T) {
	k := newTalk(t, 1000)
	k.say("user", "I keep bees. My van is blue. Tom is my son. I row. I sing. I ski.")
	k.say("system", "- I ski.\n- I sing.\n- I row.\n- Tom is my son.\n- My van is blue.\n- I keep bees.")
	k.say("user", "[2024-03-15 09:00] I keep bees; van blue\nIs honey vegan?")
	k.expect("I keep bees.", "My van is blue.", "Tom is my son.", "I row.", "I sing.", "I ski.", "Is honey vegan?")
}

func TestAnIdentifierIsFoundByItsPieces(t *testing.T) {
	k := newTalk(t, 100)
	k.say("user", "CacheWarmer crashed. parseHTTPHeader is slow. The rest is fine.")
	for query, want := range map[string]string{"cache warmer": "CacheWarmer crashed.", "http header": "parseHTTPHeader is slow."} {
		if k.settle(k.Ask(memory.Analyse(query))); len(k.Context()) != 1 || k.Context()[0].Doc.Text != want {
			t.Errorf("%q finds %d entries, want only %q", query, len(k.Context()), want)
		}
	}
}

func TestRepliesDoNotCrowdTheUserOutOfTheHits(t *testing.T) {
	k := newTalk(t, 1000)
	k.core.Settings.Search, k.core.Settings.Hits = policy.Wide, 2
	k.say("user", "Years ago, on a long walk over the moors with my aunt, I first saw bees.")
	for _, kind := range []string{"Mason", "Mining", "Carder", "Leafcutter", "Plasterer"} {
		k.say("assistant", kind+" bees, bees, bees.")
	}
	if err := k.Ask(memory.Analyse("bees")); err != nil {
		t.Fatal(err)
	}
	if len(k.hits) != 4 || !slices.ContainsFunc(k.hits, func(h memory.Hit) bool { return h.Entry.Role == "user" }) {
		t.Errorf("the hits are %+v", k.hits)
	}
}
