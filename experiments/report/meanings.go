package report

const paired = ", on the same episodes, with its 95% interval."

// columnMeanings are by heading, or by section and heading where that differs.
var columnMeanings = map[string]string{
	"tokens": "The tokens of a question: its context, and all spent since the question before.",
	"stale":  "Of the questions whose answer has changed, the share whose context held an outdated message. For tasks, the share that used an outdated tool.",
	"verdict": "Better or worse if the difference in return stands out from noise at the 5% level, corrected for the number of policies. " +
		"Within noise means that this test cannot tell, not that the two are equal. No interval means under 5 episodes.",
	"return vs best rule":  "The return less that of the rule with the highest test return" + paired,
	"success vs best rule": "The success less the best rule's" + paired,
	"return vs baseline":   "The return less the baseline's" + paired,
	"success vs baseline":  "The success less the baseline's" + paired,
	"verdict on success":   "The verdict on the difference in success.",
	"condition":            "The stream, with any swept values and stage of training.",
	"baseline":             "The result that the row is compared with.",
	"rival":                "The policy that the winner is compared with.",
	"lead":                 "The winner's return less the rival's" + paired,
	"detectable":           "The true difference in return, of the sign that was seen, that this test would find in four runs of five.",

	"IQM":          "The interquartile mean: the mean of the middle half of the episodes' returns.",
	"P(better)":    "The chance of a higher return than the best rule's on a random episode. A tie counts half.",
	"p of return":  "The two-sided p-value of the difference in return from the best rule, corrected by Holm's method.",
	"p of success": "The same, for success.",
	"fresh":        "How many of the questions that can be stale were shown the new value without the old.",
	"can be stale": "How many questions have an answer that has changed.",

	"loss/success":  "The share of the evidence that was retrieved into the context. Evidence is the messages that hold a question's answer.",
	"not retrieved": "It was in the memory, and left there.",
	"forgotten":     "It was written, and later forgotten or cut from a shortened entry, to make room.",
	"updated":       "It was written, and an update replaced it.",
	"skipped":       "It was never written.",
	"other":         "Failures that have no evidence, such as wrong outputs of tasks.",
	"unused writes": "The share of written entries that were never retrieved.",

	"actions/write":    "Store a message, or a part of one, as a new entry.",
	"actions/update":   "Replace an entry with a newer text, or a shorter one.",
	"actions/forget":   "Remove an entry.",
	"actions/retrieve": "Put an entry into the context.",
	"actions/create":   "Build a tool for a task.",
	"actions/skip":     "Pass over a message or a part, or stop retrieving.",

	"tokens/context": "Tokens of the entries that were retrieved.",
	"tokens/lookup":  "Tokens charged for searching the transcript.",
	"tokens/create":  "Tokens spent on building tools.",
	"tokens/repair":  "Tokens spent on repairing tools.",
	"tokens/solve":   "Tokens spent on solving tasks.",
	"tokens/write":   "Tokens that a model spent on writing entries.",

	"first-pass validity": "The share of built tools that passed their tests at once.",
	"final validity":      "The share of built tools that passed in the end.",
	"progress":            "The mean share of its goal that a task in a world reached.",
	"steps":               "The mean number of commands that a task in a world took, whether or not it was done.",
	"fall in steps":       "The steps of a task in the first tenth of an episode, less those in the last.",
	"repair rounds":       "The mean number of repairs of a built tool.",
	"reuse success":       "The share of a tool's reuses that gave the right output.",
	"all right":           "The share of episodes in which every row was right.",
	"evidence recall":     "The share of a question's evidence that was in its context.",
	"with all evidence":   "The reader's success where its context held all the evidence.",
	"with no evidence":    "The reader's success where its context held none.",
	"token F1":            "The overlap in words of the reader's answer and the gold one.",
	"exact match":         "The share of answers that equal the gold one.",
	"abstention":          "The share of unanswerable questions that the reader declined.",
	"at least half":       "The share of answers with a success of 0.5 or more.",

	"timeline/event":     "When the entry was written, counted in messages and questions from 0.",
	"timeline/fate":      "Kept to the end, updated (replaced by another entry), merged into a repeat (drawn as kept), forgotten, or skipped (never written). A shortened entry lost its filler words.",
	"timeline/until":     "When it left the memory, or the episode ended.",
	"replaced by":        "The entry that an update, or a merge of repeats, put in its place.",
	"timeline/retrieved": "How many times it was put into a context.",
	"timeline/evidence":  "Whether its message holds the answer to a question. A link opens that question.",

	"reproduce/memory":   "The most tokens that the entries may hold.",
	"reproduce/context":  "The most tokens that may be retrieved for a question.",
	"reproduce/episodes": "All those of the data, for training and validation too.",
	"data hash":          "A hash of the episodes as loaded. The same hash means the same data.",

	"contestants/budget":  "The most tokens that its memory may hold.",
	"contestants/spent":   "The tokens that it said it spent, for each question.",
	"contestants/seconds": "The total time of its calls.",
	"most held":           "The most tokens that it was seen to hold.",
	"contexts cut":        "The share of its contexts that were over the context budget, and were cut.",
	"observe ms":          "The mean milliseconds that it took to observe a message.",
	"recall ms":           "The mean milliseconds that it took to give a context.",

	"requests":      "Calls to a model.",
	"input tokens":  "Tokens sent.",
	"output tokens": "Tokens received.",
	"cost":          "At the prices in the config's [llm] table.",
	"phase":         "Fit is training and validation, and test is the held-out episodes.",
	"purpose":       "The job that the model did.",
	"retries":       "Requests that were sent again after a failure.",
	"mean seconds":  "The mean time of a request.",
	"most seconds":  "The time of the slowest.",
}

var roleMeanings = map[string]string{
	"rule":       "a fixed rule, with any settings tuned on training and validation episodes",
	"learned":    "trained on the rewards of training episodes",
	"supervised": "trained on the evidence labels of training episodes",
	"reference":  "sees the test labels or has no memory budget, so it cannot win",
	"contestant": "an outside system that kept to the memory budget",
}

const (
	unanswerable = "The conversation does not hold the answer."
	temporal     = "The answer depends on when things happened."
	changed      = "A later message changed the answer."
	sessions     = "The answer combines several sessions."
)

// categoryMeanings are by kind of stream.
var categoryMeanings = map[string]map[string]string{
	"drift": {
		"late": "An outdated value arrived after a newer one.", "changed": changed,
		"compatible": "The fact has several values at once, or a look-alike.", "stable": "The fact never changed.",
	},
	"locomo": {
		"single-hop": "One session holds the answer.", "multi-hop": sessions, "temporal": temporal,
		"open-domain": "The answer needs general knowledge as well.", "adversarial": unanswerable,
	},
	"beam": {
		"abstention": unanswerable, "knowledge-update": changed, "multi-session-reasoning": sessions, "temporal-reasoning": temporal,
		"contradiction-resolution": "The user said two things that conflict.", "event-ordering": "It asks in what order things came up.",
		"information-extraction": "It asks for a detail that was stated.", "instruction-following": "The answer must obey an earlier instruction.",
		"preference-following": "The answer must respect a stated preference.", "summarization": "It asks for a summary of many messages.",
	},
	"longmemeval": {
		"single-session-user": "The user said it in one session.", "single-session-assistant": "The assistant said it in one session.",
		"single-session-preference": "The answer must respect a preference from one session.",
		"multi-session":             sessions, "knowledge-update": changed, "temporal-reasoning": temporal,
	},
	"dyknow": {
		"countries": "Who leads a country.", "athletes": "Which team an athlete plays for.",
		"companies": "Who leads a company.", "organizations": "Who leads an organisation.",
	},
	"memora": {
		"remembering": "It asks for facts as they now stand.", "reasoning": "The answer is worked out from many facts.",
		"recommending": "The answer must respect present preferences.",
		"replaces":     "A later message changed the fact.", "withdraws": "A later message withdrew the fact.",
	},
	"rhelm": {
		"fact": "It asks for a detail that was stated.", "aggregation": "The answer counts or combines several messages.", "temporal": temporal,
		"hallucination": "The question assumes something false.", "misleading": "The request conflicts with what is known of the user.",
		"attachment": "The answer is in an email or a file.", "mixed": "The answer needs both the conversation and a file.",
	},
	"realmem": {
		"dynamic-incremental": "The request builds on earlier work.", "dynamic-updating": "The request changes an earlier plan.",
		"implicit-preference": "The answer must respect a preference that the request does not state.", "temporal-reasoning": temporal,
	},
}
