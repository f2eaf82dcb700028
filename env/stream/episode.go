package stream

import "time"

// Data is a loaded stream.
type Data struct {
	Episodes []*Episode // in file order
	// Hash is a hex SHA-256 of the episodes' content, wherever they were read from.
	Hash string
	// Notes tell the user what was left out or repaired, and why.
	Notes []string
}

// An Episode is one sequence of events, played against one memory.
type Episode struct {
	ID string
	// Part is set by streams that hold their own material back, such as a
	// generator's test phrasings. It is empty where the config splits.
	Part   Part
	Events []Event
}

// A Part is one side of a split.
type Part string

// The parts of a split.
const (
	Train      Part = "train"
	Validation Part = "validation"
	Test       Part = "test"
)

// An Event is a message, a question or a task.
type Event struct {
	// ID is the data set's name for the event. No policy sees it.
	ID   string
	Text string
	// Role is "user", "assistant", "system" or "tool". Empty means "user".
	Role string
	// Time is when the event was true or said. It is earlier than its
	// predecessor's for a late arrival, and zero where unknown.
	Time time.Time
	// Session changes where a new sitting of the conversation starts.
	Session int

	Question *Question // set if the event is a question; Text is what is asked
	Task     *Task     // set if the event is a task; Text describes it, and may be empty
}

// A Question holds the gold labels of a question. No policy sees them.
type Question struct {
	// Evidence and Stale are positions in Episode.Events of earlier messages:
	// those that answer the question, and those that they supersede. A question
	// without evidence is not scored by evidence recall.
	Evidence, Stale []int
	Category        string
	Answer          string
	Rubric          []string
	Unanswerable    bool
	// Feedback says that the agent learns afterwards which entries were of use.
	Feedback bool
}

// A Task is a text transformation made of one or more steps, one problem stated in words, or a quest.
type Task struct {
	// Quest, if set, takes the place of the steps, the input and the output.
	Quest *Quest
	// Steps are solved in order, each on the output of the one before.
	Steps []Step
	Input []string // the columns to transform
	// Output, Family and Difficulty are gold labels. No policy sees them.
	Output     string
	Family     string
	Difficulty int
	// Also lists other right outputs, and Match says how they are all compared.
	Also  []string
	Match Match
}

// IsProblem reports whether the task is stated in words, and so needs a language model.
func (t *Task) IsProblem() bool { return len(t.Steps) == 1 && t.Steps[0].Problem != "" }

// A Step is one transformation, shown by examples, or else a Problem with any
// Context that it needs. A problem is its task's only step.
type Step struct {
	Examples         []Example
	Problem, Context string
}

// An Example is a row of input columns and the output wanted for it.
type Example struct {
	Input  []string
	Output string
}
