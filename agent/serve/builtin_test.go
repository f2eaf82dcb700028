package serve

import (
	"slices"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/faults"
)

// everyday has messages that all stay true, each with a question that it answers.
var everyday = [][2]string{
	{"Hi, my name is Priya and I'm a nurse at St Mary's.", "What's my name?"},
	{"I live in Lisbon.", "where do i live"},
	{"The wifi password is tangerine42.", "What is the wifi password?"},
	{"i'm allergic to kiwi btw", "Any allergies you should know about?"},
	{"Please always answer in metric units.", "Which units should I use?"},
	{"My daughter Lena turns six on 14 May.", "When does Lena turn six?"},
	{"We adopted a greyhound called Biscuit last spring.", "What is our greyhound called?"},
	{"Our staging server runs Postgres 15 on port 5433.", "Which port does staging use?"},
	{"The production server is in Frankfurt.", "Where is production hosted?"},
	{"Can you help me plan a trip? I'm flying to Osaka on 3 November with my brother, and we have about 2000 euros.", "When is my trip to Osaka?"},
	{"I prefer tabs to spaces.", "Tabs or spaces?"},
	{"I prefer window seats on planes.", "Book me a seat on the plane."},
	{"Remember that the boiler service is due in February.", "When is the boiler service?"},
	{"The tax return is due on 31 January.", "When is the tax return due?"},
	{"Dr Haddad said my cholesterol was a bit high.", "What did the doctor say about my cholesterol?"},
	{"I ran my first half marathon on Sunday, in 2:04!", "How fast was my half marathon?"},
	{"My brother lives in Dundee.", "Where does my brother live?"},
	{"Jonas from accounting is on leave until August.", "Is Jonas around?"},
	{"I don't drink alcohol.", "Do I drink wine or other alcohol?"},
	{"I drink oat milk in my coffee.", "How do I take my coffee?"},
	{"My bike is a green Brompton.", "Tell me about my bike."},
	{"I have a meeting with the landlord on Thursday.", "When do I see the landlord?"},
	{"I have a meeting with Sam on Monday.", "When is my meeting with Sam?"},
	{"Invoice 2291 was paid late.", "invoice 2291"},
	{"User likes jazz and dislikes musicals.", "What music does the user like?"},
	{"Project Kestrel uses Rust for the parser.", "What language is the Kestrel parser in?"},
	{"I'm learning Portuguese, and I've got an exam in June.", "When is my Portuguese exam?"},
	{"I love Thai food.", "What food do I like?"},
	{"I work from home on Wednesdays.", "Which day do I work from home?"},
	{"My passport expires in 2029.", "When does my passport expire?"},
	{"Meine Schwester studiert Chemie in Leipzig.", "Was studiert meine Schwester?"},
	{"Mi abuela cumple noventa años en agosto.", "¿Cuándo cumple años mi abuela?"},
	{"Je suis inscrite à un cours de poterie le jeudi.", "Quel jour est mon cours de poterie ?"},
	{"Мой начальник любит краткие отчёты.", "Какие отчёты любит начальник?"},
	{"Мой сосед играет на трубе.", "На чём играет сосед?"},
	{"我的车停在地下二层。", "我的车停在哪里？"},
	{"我的老师姓王。", "我的老师姓什么？"},
	{"来週の月曜日に歯医者の予約があります。", "歯医者の予約はいつですか？"},
	{"저는 매운 음식을 못 먹어요.", "제가 못 먹는 음식이 뭐예요?"},
	{"موعد الطائرة يوم الجمعة.", "متى موعد الطائرة؟"},
}

// missedFacts tells a scope some of the everyday messages, and returns those that their questions do not bring back.
func missedFacts(f *fixture, scope string, facts [][2]string, reply string) (missed []string) {
	ctx := f.t.Context()
	var messages []Message
	for i, fact := range facts {
		when := noon.Add(time.Duration(i/5) * 24 * time.Hour)
		if messages = append(messages, Message{ID: fact[0], Text: fact[0], Time: when}); reply != "" {
			messages = append(messages, Message{Text: reply, Role: "assistant", Time: when})
		}
	}
	must(f.ObserveAll(ctx, scope, messages))
	for _, fact := range facts {
		isIt := func(e Entry) bool { return e.ID == fact[0] }
		if !slices.ContainsFunc(must(f.Recall(ctx, scope, Query{Text: fact[1]})).Entries, isIt) {
			missed = append(missed, fact[0])
		}
	}
	return missed
}

func TestTheBuiltinPolicyKeepsUnrelatedFacts(t *testing.T) {
	f := start(t, Options{})
	for scope, reply := range map[string]string{"notes": "", "chat": "Got it. Is there anything else I can help you with?"} {
		if missed := missedFacts(f, scope, everyday, reply); len(missed) > 0 {
			t.Errorf("in %s, it lost %q", scope, missed)
		}
	}
}

// These are development cases. The policy may show an outdated fact beside its successor, but must lose no true one.
func TestTheBuiltinPolicyOnTheFaults(t *testing.T) {
	file := Builtin()
	for _, set := range []struct {
		name  string
		cases []faults.Case
	}{{"basic", faults.Cases}, {"everyday", faults.Everyday}, {"freely worded", faults.Free}} {
		failures := must(faults.PlayCases(t.Context(), must(file.Policy.Compile()), file.Settings, set.cases))
		t.Logf("%s: %d of %d pass", set.name, len(set.cases)-len(failures), len(set.cases))
		for _, failure := range failures {
			if t.Log(failure); !failure.Beside {
				t.Errorf("%s: %v", set.name, failure)
			}
		}
		if len(failures) > len(set.cases)*2/5 {
			t.Errorf("%s: %d of %d fail", set.name, len(failures), len(set.cases))
		}
	}
}
