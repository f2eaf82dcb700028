package stream

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/dates"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

func init() {
	Register(Kind{Name: "chats", Summary: "chat logs without labels, an episode for each user, for `mempolicy label`", Load: loadChats})
}

// chatOptions name the keys of a log where they are not the usual ones.
type chatOptions struct {
	// User is the key that says whose a message is. A dot steps into an object.
	User string `json:"user"`
	// Role is the key of a message's role.
	Role string `json:"role"`
	// Text is the key of a message's text.
	Text string `json:"text"`
	// Time is the key of a message's time.
	Time string `json:"time"`
	// Session is the key of a message's session.
	Session string `json:"session"`
	// Dates is "day-first" or "month-first", for dates such as 01/02/2024.
	Dates dates.Order `json:"dates"`
}

// usualChatKeys are tried in order, for each field whose key the options do not name.
var usualChatKeys = map[string][]string{
	"user":    {"user_id", "user", "episode", "account.uuid", "metadata.user_id", "request.user", "body.user"},
	"role":    {"role", "from", "sender", "speaker", "author.role", "message.role", "type"},
	"text":    {"content", "text", "message", "value", "parts", "data.content", "output"},
	"time":    {"time", "timestamp", "created_at", "created", "create_time", "sent_at", "datetime", "date"},
	"session": {"session", "session_id", "conversation_id", "thread_id", "chat_id"},
}

var conversationKeys = []string{"messages", "conversation", "conversations", "chat_messages", "contents", "input", "request.messages", "body.messages"}

// isChatKey reports whether a key may say whose a message is, when it was sent or who wrote it, or may hold more messages.
func isChatKey(key string) bool {
	keys := slices.Concat(usualChatKeys["user"], usualChatKeys["time"], usualChatKeys["session"], usualChatKeys["role"], conversationKeys, replyKeys)
	return slices.ContainsFunc(keys, func(known string) bool {
		outer, _, _ := strings.Cut(known, ".")
		return sameKey(outer, key)
	})
}

// A chatLog gathers each user's messages.
type chatLog struct {
	chosen map[string]string // the key that the options name, by field
	found  map[string]bool   // the fields that some record has
	dates  dates.Order

	users         []*chatUser
	byName        map[string]*chatUser
	named         bool // the records name their users
	history       chatHistory
	conversations int
	usersSpeak    bool
	noText        error // of the first user's message without any, which is a fault if all are so
	tally         noteTally
}

type chatUser struct {
	name  string
	turns []chatTurn
}

func loadChats(spec Spec) (*Data, error) {
	var o chatOptions
	if err := readOptions(spec, &o); err != nil {
		return nil, err
	}
	if orders := []string{string(dates.DayFirst), string(dates.MonthFirst)}; o.Dates != "" && !slices.Contains(orders, string(o.Dates)) {
		return nil, options.Unknown("order of dates", string(o.Dates), orders)
	}
	l := chatLog{
		chosen: map[string]string{"user": o.User, "role": o.Role, "text": o.Text, "time": o.Time, "session": o.Session},
		found:  map[string]bool{}, dates: o.Dates, byName: map[string]*chatUser{}, history: chatHistory{},
	}
	var sample record
	err := eachRecord(spec, slices.Concat(l.keys("text"), l.keys("role")), func(path string, r record) error {
		if sample == nil {
			sample = r
		}
		return l.add(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), r)
	})
	if err != nil {
		return nil, err
	}
	if l.noText != nil && !l.usersSpeak {
		return nil, fmt.Errorf("%s: %w", spec.Path, l.noText)
	}
	for _, field := range slices.Sorted(maps.Keys(l.chosen)) {
		if key := l.chosen[field]; key != "" && !l.found[field] {
			return nil, fmt.Errorf("%s: no record has the key %q, which is named for the %s; the first has %s", spec.Path, key, field, sample.keys())
		}
	}
	data := &Data{}
	for _, user := range l.users {
		if len(user.turns) > 0 {
			data.Episodes = append(data.Episodes, l.episode(user))
		}
	}
	data.Notes = l.tally.notes("chats")
	return data, nil
}

func (l *chatLog) keys(field string) []string {
	if key := l.chosen[field]; key != "" {
		return []string{key}
	}
	return usualChatKeys[field]
}

func (l *chatLog) value(r record, field string) any {
	value := r.first("", l.keys(field)...)
	l.found[field] = l.found[field] || value != nil
	return value
}

func (l *chatLog) lacks(r record, field string) error { return r.lacks(l.keys(field)[0], field) }

// add takes one message, or one conversation with a list of them.
func (l *chatLog) add(file string, r record) error {
	messages, isConversation := r.first("", conversationKeys...).([]any)
	if tree, ok := r.get("mapping").(map[string]any); ok && !isConversation {
		messages, isConversation = currentBranch(tree, plainText(r.get("current_node")), &l.tally), true
	}
	if isConversation {
		return l.addConversation(file, r, messages)
	}
	turns, err := l.turnsOf(r)
	if err != nil {
		return err
	}
	user, err := l.user(file, turns[0].user, r)
	if err != nil {
		return err
	}
	user.turns = append(user.turns, l.withText(turns)...)
	return nil
}

func (l *chatLog) addConversation(file string, r record, messages []any) error {
	whole, err := l.originOf(r)
	if err != nil {
		return err
	}
	var request []chatTurn
	for i, message := range messages {
		fields, _ := message.(map[string]any)
		turns, err := l.turnsOf(fields)
		if err == nil {
			err = l.checkSpeaker(r, fields, whole.user, turns[0])
		}
		if err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
		request = append(request, turns...)
	}
	// A key such as "id" that is named for the conversation means something else on its messages.
	for i := range request {
		if isIDKey(l.chosen["user"]) {
			request[i].user = ""
		}
		if isIDKey(l.chosen["session"]) {
			request[i].session = ""
		}
	}
	reply := replyIn(r)
	if n := len(request); n > 0 && len(reply) == 1 && request[n-1].role == "assistant" && request[n-1].text == reply[0].text {
		reply = nil
	}
	assignUsers(whole.user, request, reply)
	l.conversations++
	when := whole.time
	for _, turn := range l.history.unseen(whole, cmp.Or(whole.session, "#"+strconv.Itoa(l.conversations)), l.withText(request), reply, &l.tally) {
		user, err := l.user(file, turn.user, r)
		if err != nil {
			return err
		}
		when = cmp.Or(turn.time, when)
		turn.time = when
		user.turns = append(user.turns, turn)
	}
	return nil
}

// checkSpeaker refuses a message that names its user under another key than
// its conversation does, since that may be another person or a display name.
func (l *chatLog) checkSpeaker(conversation, message record, owner string, turn chatTurn) error {
	if turn.role != "user" || owner == "" || turn.user == "" || turn.user == owner {
		return nil
	}
	keys := l.keys("user")
	if outer, inner := conversation.firstKey("", keys...), message.firstKey("", keys...); outer != inner {
		return fmt.Errorf("its %s is %.40q, and its conversation's %s is %.40q; set the option user to the key that says whose it is", inner, turn.user, outer, owner)
	}
	return nil
}

// assignUsers gives a user's message to whom it names, or else to the conversation's owner. Any other
// message goes to whoever spoke last or, before anyone has, to whoever speaks first.
func assignUsers(owner string, request, reply []chatTurn) {
	speaker := owner
	if first := slices.IndexFunc(request, func(t chatTurn) bool { return t.role == "user" }); first >= 0 {
		speaker = cmp.Or(request[first].user, owner)
	}
	for _, turns := range [][]chatTurn{request, reply} {
		for i := range turns {
			if turns[i].role == "user" {
				speaker = cmp.Or(turns[i].user, owner)
			}
			turns[i].user = speaker
		}
	}
}

// user refuses a log in which only some records name a user, since whose the others are cannot be known.
func (l *chatLog) user(file, name string, r record) (*chatUser, error) {
	if len(l.users) == 0 {
		l.named = name != "" || l.chosen["user"] != ""
	}
	switch {
	case l.named && name == "":
		return nil, l.lacks(r, "user")
	case !l.named && name != "":
		return nil, errors.New("this record names its user, and the earlier ones do not; name the user on each")
	}
	name = cmp.Or(name, file)
	if l.byName[name] == nil {
		l.byName[name] = &chatUser{name: name}
		if l.users = append(l.users, l.byName[name]); !l.named {
			l.tally.add("files taken as one user's, since they name none (if they hold several, set the option user)")
		}
	}
	return l.byName[name], nil
}

func (l *chatLog) withText(turns []chatTurn) []chatTurn {
	return slices.DeleteFunc(turns, func(t chatTurn) bool {
		if t.text == "" {
			l.tally.add("messages left out because they hold no text")
		}
		return t.text == ""
	})
}

// episode puts a user's messages in order of time, if all have one, and numbers their sessions.
// They keep their own ids if each has a different one, and are otherwise numbered too.
func (l *chatLog) episode(user *chatUser) *Episode {
	byTime := func(a, b chatTurn) int { return a.time.Compare(b.time) }
	if !slices.ContainsFunc(user.turns, func(t chatTurn) bool { return t.time.IsZero() }) && !slices.IsSortedFunc(user.turns, byTime) {
		slices.SortStableFunc(user.turns, byTime)
		l.tally.add("users whose messages were sorted by time")
	}
	e, session := &Episode{ID: user.name}, 0
	for i, turn := range user.turns {
		if i > 0 && turn.session != user.turns[i-1].session {
			session++
		}
		e.Events = append(e.Events, Event{ID: turn.id, Text: turn.text, Role: turn.role, Time: turn.time, Session: session})
	}
	for i, id := range e.distinctIDs() {
		e.Events[i].ID = string(id)
	}
	return e
}
