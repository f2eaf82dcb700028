package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

const (
	sentenceEnds = ".!?…。！？؟।۔"
	closers      = `"'”’)]*»」』`
)

var (
	titles = setOf("mr mrs ms dr prof st mt vs cf fig approx sr jr sra hr fr nr bzw ca gen rev capt sgt e.g i.e z.b")
	// These may also end a sentence.
	abbreviations = setOf("etc inc ltd co corp dept ave rd apt no vol jan feb mar apr jun jul aug sep sept oct nov dec min ft oz lb lbs")

	joiners = setOf(`and but so because while whereas though although plus yet also then & which where
		y pero e ma mas et mais und aber en maar och men og и а но`)
	pronouns = setOf("i we he she they you it there here yo je j nous il elle ich wir er sie io eu ik wij jag jeg я мы он она")
	// determiners open a subject, which a verb must follow.
	determiners = setOf("my our his her their your its the this that")
	// foreignOwners open a subject in languages whose verbs are not listed.
	foreignOwners = setOf("mi mis mon ma mes mein meine mio mia meu minha mijn min mitt мой моя")
	conditions    = setOf("if unless whether when whenever suppose si wenn falls se als если")
	// subordinators make the words before a comma depend on those after it.
	subordinators = setOf("since as because after before while once until now")
	auxiliaries   = setOf("am is are was were be has have had do does did will would can cannot could should must may might")
	askers        = setOf("what how why who")
	adverbs       = setOf("also still now always never usually often just really currently only recently mostly")
	// plainVerbs are the common verbs that people state facts with, and are seldom nouns after "and".
	plainVerbs = setOf(`live work keep own drive love like hate prefer enjoy speak play teach study run use need want take go
		eat drink wear ride make know manage grow write read cook volunteer collect coach commute rent sing swim pay get`)
)

// A token is what lies between two spaces of a line.
type token struct {
	start, end int
	word       string // in lower case, without outer punctuation or a clitic
	clitic     bool   // as in "I'm" and "don't"
	capital    bool
	last       rune // its last character, less closing quotes and brackets
	enclosed   bool // a quote or bracket is open after it
	quoted     bool // it is in a quote
}

func tokensOf(line string) []token {
	tokens, closesAt, quoteEnd := make([]token, 0, 1+strings.Count(line, " ")), 0, 0
	for at := 0; at < len(line); {
		end := at + tokenLength(line[at:])
		if s := line[at:end]; s != " " {
			t := token{start: at, end: end, word: strings.TrimFunc(s, func(r rune) bool { return !isWordRune(r) && r != '&' })}
			first, _ := utf8.DecodeRuneInString(t.word)
			if apostrophe := strings.IndexAny(t.word, "'’"); apostrophe > 0 {
				t.word, t.clitic = t.word[:apostrophe], true
			}
			t.word, t.capital = strings.ToLower(t.word), unicode.IsUpper(first)
			t.last, _ = utf8.DecodeLastRuneInString(strings.TrimRight(s, closers))
			closesAt = max(closesAt, at+enclosure(line[at:]))
			if s[0] != '(' && s[0] != '[' {
				quoteEnd = max(quoteEnd, at+enclosure(line[at:]))
			}
			t.enclosed, t.quoted = closesAt > end, quoteEnd > at
			tokens = append(tokens, t)
		}
		at = end
	}
	return tokens
}

// tokenLength also ends a token at the marks that no space follows.
func tokenLength(s string) int {
	for i, r := range s {
		switch {
		case r == ' ' || r == '—':
			if i == 0 {
				return utf8.RuneLen(r)
			}
			return i
		case r >= 0x3000 && strings.ContainsRune("。！？；，、", r):
			return len(s) - len(strings.TrimLeft(s[i:], "。！？；，、」』”"))
		}
	}
	return len(s)
}

// enclosure returns the length of the short quotation or bracket that s starts with, or 0.
func enclosure(s string) int {
	const longest = 240
	opener, size := utf8.DecodeRuneInString(s)
	at := slices.Index([]rune("\"`([“«"), opener)
	if at < 0 {
		return 0
	}
	closer := []rune("\"`)]”»")[at]
	if end := strings.IndexRune(s[size:min(len(s), longest)], closer); end >= 0 {
		return size + end + utf8.RuneLen(closer)
	}
	return 0
}

// clausesOf cuts a line, unless it is to stay verbatim.
func clausesOf(line string, verbatim bool) (spans []span) {
	if verbatim {
		return []span{{end: len(line)}}
	}
	tokens := tokensOf(line)
	from, subject := 0, ""
	for i := 1; i <= len(tokens); i++ {
		left, right := tokens[from:i], tokens[i:]
		cuts, carried := len(right) == 0, ""
		if !cuts && len(left) > 0 && !tokens[i-1].enclosed {
			cuts = endsSentence(line, left, right) || endsClause(line, left, right)
			if !cuts {
				carried = sharedSubject(line, subject, left, right)
			}
		}
		if len(left) == 0 || !cuts && carried == "" {
			continue
		}
		body := strings.TrimRight(line[left[0].start:tokens[i-1].end], ",;，；、؛ ")
		if body != "" {
			spans = append(spans, span{start: left[0].start, end: left[0].start + len(body), subject: subject})
		}
		if from, subject = i, carried; len(right) > 1 && (carried != "" || isDash(line, right[0])) {
			from++
		}
	}
	return spans
}

func isDash(line string, t token) bool {
	return slices.Contains([]string{"-", "--", "–", "—"}, line[t.start:t.end])
}

func endsSentence(line string, left, right []token) bool {
	t, next := left[len(left)-1], right[0]
	if t.last != '.' {
		first, _ := utf8.DecodeRuneInString(line[next.start:])
		long := t.end-left[0].start >= 12 && next.end-next.start >= 12
		return strings.ContainsRune(sentenceEnds+";；؛", t.last) || long && t.last == '，' ||
			long && t.last == '、' && endsJapaneseClause(line[:t.end]) || long && unicode.Is(unicode.Thai, t.last) && unicode.Is(unicode.Thai, first)
	}
	letters, number := utf8.RuneCountInString(t.word), !strings.ContainsFunc(t.word, unicode.IsLetter)
	switch {
	case titles[t.word], number && len(left) == 1:
		return false
	case !t.clitic && (abbreviations[t.word] || letters == 1 && t.capital || letters <= 5 && !number && strings.Contains(t.word, ".")):
		return next.capital && (pronouns[next.word] || determiners[next.word])
	}
	return true
}

// endsJapaneseClause tells the comma after a verb from the one in a list.
func endsJapaneseClause(s string) bool {
	return slices.ContainsFunc([]string{"て、", "で、", "が、", "し、"}, func(end string) bool { return strings.HasSuffix(s, end) })
}

// endsClause reports whether a sentence goes on with something that can stand alone.
func endsClause(line string, left, right []token) bool {
	comma, next := left[len(left)-1].last == ',', right[0]
	dash, joined := isDash(line, next), joiners[next.word] && !next.capital
	if !comma && !dash && !joined || len(left) < 2 || isConditional(left) {
		return false
	}
	right = restOfSentence(right)
	switch {
	case len(right) < 2:
		return false
	case comma && len(left) >= 4 && (asks(right) || joined && asks(right[1:])):
		return true
	case dash:
		return len(left) >= 3 && len(right) > 3 // "locker code - 4821" is one fact
	case !joined:
		return !subordinators[left[0].word] && !isAside(left) && hasVerb(left) && opensClause(right)
	case comma && next.word != "and" && len(next.word) > 1 || comma && !isList(left):
		return len(left) >= 3 && len(right) >= 3 && !isVerb(right[1]) || next.word == "which" || hasVerb(left) && opensClause(right[1:])
	case next.word == "also" || next.word == "then" || next.word == "which" || next.word == "where" || next.word == "so" && right[1].word == "that":
		return false
	case len(next.word) <= 5 && !isEnglishJoiner(next.word):
		return len(left) >= 3 && len(right) >= 3 && (pronouns[right[1].word] && right[1].word != "i" || foreignOwners[right[1].word])
	}
	return hasVerb(left) && opensClause(right[1:])
}

// asks reports whether the words open a question, as "can you" and "what do" do.
func asks(tokens []token) bool {
	return len(tokens) > 2 && (auxiliaries[tokens[0].word] && pronouns[tokens[1].word] || askers[tokens[0].word] && (auxiliaries[tokens[1].word] || tokens[0].clitic))
}

func isEnglishJoiner(word string) bool {
	return slices.Contains([]string{"and", "but", "so", "while", "plus", "yet", "&"}, word)
}

func restOfSentence(tokens []token) []token {
	const horizon = 8
	tokens = tokens[:min(len(tokens), horizon)]
	if end := slices.IndexFunc(tokens, func(t token) bool { return strings.ContainsRune(sentenceEnds, t.last) && !titles[t.word] }); end >= 0 {
		return tokens[:end+1]
	}
	return tokens
}

// recent bounds the work on a sentence that never ends.
func recent(tokens []token) []token { return tokens[max(0, len(tokens)-48):] }

func isConditional(tokens []token) bool {
	return slices.ContainsFunc(recent(tokens), func(t token) bool { return conditions[t.word] })
}

// isAside reports whether the words are no more than "I think," or "you know,".
func isAside(tokens []token) bool { return len(tokens) < 3 && !tokens[0].clitic }

// isList reports whether the words end as a list does: "apples, pears,".
func isList(tokens []token) bool {
	return slices.ContainsFunc(tokens[max(0, len(tokens)-5):len(tokens)-1], func(t token) bool { return t.last == ',' })
}

func isVerb(t token) bool {
	w := t.word
	return !t.capital && (auxiliaries[w] || t.clitic && strings.HasSuffix(w, "n") || plainVerbs[w] || plainVerbs[strings.TrimSuffix(w, "s")] ||
		plainVerbs[strings.TrimSuffix(w, "es")] || senses[w].marks&(1<<Past) != 0 || len(w) > 4 && strings.HasSuffix(w, "ed"))
}

// hasVerb tells the clause "I work at Acme" from the subject "my wife".
func hasVerb(tokens []token) bool {
	tokens = recent(tokens)
	for i, t := range tokens {
		if isVerb(t) || (pronouns[t.word] || t.clitic && !t.capital) && i+1 < len(tokens) || i > 1 && i+1 < len(tokens) && isThirdPerson(t) {
			return true
		}
	}
	return false
}

func isThirdPerson(t token) bool {
	return !t.capital && len(t.word) > 3 && strings.HasSuffix(t.word, "s") && !strings.HasSuffix(t.word, "ss")
}

// opensClause reports whether the words start with a subject and its verb.
func opensClause(tokens []token) bool {
	for len(tokens) > 0 && adverbs[tokens[0].word] {
		tokens = tokens[1:]
	}
	if len(tokens) < 2 {
		return false
	}
	first := tokens[0]
	if pronouns[first.word] {
		return first.last != ',' && (first.clitic || isVerb(tokens[1]) || !slices.Contains([]string{"you", "it", "there", "here"}, first.word))
	}
	if !determiners[first.word] && !first.capital {
		return false
	}
	own := first.word == "my" || first.word == "our"
	for i, t := range tokens[1:min(len(tokens), 6)] {
		named := i > 0 || first.capital // "my work" has no verb
		switch more := i+2 < len(tokens); {
		case tokens[i].last == ',' || pronouns[t.word]:
			return false
		case named && more && (isVerb(t) || own && (t.clitic || isThirdPerson(t) && senses[tokens[i+2].word].class&Function == 0)):
			return true
		case own && t.clitic && i+3 < len(tokens):
			return true
		case senses[t.word].class&Function != 0 && !adverbs[t.word]:
			return false
		}
	}
	return false
}

// sharedSubject returns "I " between "I live in Hull" and "and keep bees", and else "".
func sharedSubject(line, carried string, left, right []token) string {
	if right[0].word != "and" && right[0].word != "but" || len(left) < 2 || isConditional(left) {
		return ""
	}
	verb := restOfSentence(right)
	for verb = verb[1:]; len(verb) > 0 && adverbs[verb[0].word]; {
		verb = verb[1:]
	}
	if len(verb) < 2 || !isVerb(verb[0]) || slices.ContainsFunc(recent(left), governs) {
		return ""
	}
	if carried != "" {
		return carried
	}
	if joiners[left[0].word] {
		left = left[1:]
	}
	if first := left[0]; pronouns[first.word] && len(left) >= 3 {
		return Spellings(line[first.start:first.end])[0] + " "
	}
	if at := slices.IndexFunc(left[:min(len(left)-1, 4)], isVerb); at > 1 && determiners[left[0].word] || at == 1 && left[0].capital && senses[left[0].word] == (sense{}) {
		if subject := line[left[0].start:left[at].start]; len(subject) <= longestPart { // each later part repeats it
			return subject
		}
	}
	return ""
}

// governs reports whether a word's sense may reach past "and", as in "I want to move and keep bees".
func governs(t token) bool {
	return t.clitic && t.word != "i" && t.word != "we" || senses[t.word].marks&(1<<Negation|1<<Hedge|1<<Future) != 0 ||
		slices.Contains([]string{"want", "hope", "used", "need", "like", "should", "can", "must", "try", "trying", "that"}, t.word)
}
