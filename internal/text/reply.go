package text

import "strings"

// Question returns the end of the previous turn, if reply is too short to make
// sense without it: "6:40" after "When does your train leave?". Otherwise it returns nothing.
func Question(previous, reply *Doc) []Part {
	const mostWords, usualTokens, mostTokens = 5, 32, 64
	if previous == nil || previous.Marks[Questions] == 0 || reply.Marks[Questions] > 0 || reply.Tokens > 4*mostWords {
		return nil
	}
	speaker, said := Spoken(reply.Text)
	words := len(strings.Fields(said))
	content := len(reply.Content()) - len(strings.Fields(speaker))
	statement := content > 0 && hasVerb(tokensOf(said)) || reply.Marks[Pleasantry] > 0 && reply.Marks[Numbers] == 0 && !agrees(said)
	if words > mostWords || statement {
		return nil
	}
	parts := Parts(previous, Clauses)
	last := len(parts) - 1
	if last > 0 && parts[last].Doc.Marks[Questions] == 0 {
		last--
	}
	if last < 0 || parts[last].Doc.Marks[Questions] == 0 || parts[last].Doc.Tokens > mostTokens {
		return nil
	}
	// "Which suits you?" leans on what came before it.
	first := last
	for tokens := parts[last].Doc.Tokens; first > 0 && tokens+parts[first-1].Doc.Tokens <= usualTokens; first-- {
		tokens += parts[first-1].Doc.Tokens
	}
	return parts[first : last+1]
}

var agreement = setOf("yeah yep ok okay sure definitely absolutely")

func agrees(s string) bool {
	tokens := tokensOf(s)
	return len(tokens) > 0 && agreement[tokens[0].word]
}

// Answered returns a reply after the parts that Question gave for it.
func Answered(question []Part, reply *Doc) *Doc {
	texts := make([]string, len(question))
	for i, p := range question {
		texts[i] = p.Doc.Text
	}
	return Analyse(joinOnALine(texts) + " → " + strings.TrimSpace(reply.Text)).WithVector(reply.Vector)
}
