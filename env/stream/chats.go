package stream

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/dates"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

func init() {
	Register(Kind{Name: "chats", Summary: "chat logs without labels, an episode for each user, for `mempolicy label`", Load: loadChats})
}

// chatKeys name the keys of a log where they are not the usual ones.
type chatKeys struct {
	User    string `json:"user"`
	Role    string `json:"role"`
	Text    string `json:"text"`
	Time    string `json:"time"`
	Session string `json:"session"`
}

var chatRoles = map[string]string{"human": "user", "ai": "assistant", "bot": "assistant", "gpt": "assistant", "model": "assistant"}

// A chatLog gathers each user's messages. An event's ID holds its session's name until the log is finished.
type chatLog struct {
	keys          chatKeys
	episodes      []*Episode
	byUser        map[string]*Episode
	latest        map[*Episode]conversation
	named         bool // the records name their users
	conversations int
	usersSpeak    bool
	noText        error // of the first user's message without any, which is a fault if all are so
	tally         noteTally
}

type conversation struct {
	session  string
	messages []any
}

func loadChats(spec Spec) (*Data, error) {
	log := chatLog{byUser: map[string]*Episode{}, latest: map[*Episode]conversation{}}
	if err := readOptions(spec, &log.keys); err != nil {
		return nil, err
	}
	if err := eachRecord(spec, log.add); err != nil {
		return nil, err
	}
	if log.noText != nil && !log.usersSpeak {
		return nil, fmt.Errorf("%s: %w", spec.Path, log.noText)
	}
	log.episodes = slices.DeleteFunc(log.episodes, func(e *Episode) bool { return len(e.Events) == 0 })
	for _, episode := range log.episodes {
		log.finish(episode)
	}
	return &Data{Episodes: log.episodes, Notes: log.tally.notes("chats")}, nil
}

// add takes one message, or one conversation with a list of them.
func (l *chatLog) add(path string, r record) error {
	episode, err := l.episodeOf(path, r)
	if err != nil {
		return err
	}
	session := plainText(r.first(l.keys.Session, "session", "session_id", "conversation_id", "thread_id", "chat_id"))
	messages, isConversation := r.first("", "messages", "conversation", "conversations").([]any)
	if !isConversation {
		return l.addMessage(episode, r, nil, session)
	}
	l.conversations++
	// In a log of requests, each resends the conversation so far.
	before, known := l.latest[episode], 0
	if n := len(before.messages); 0 < n && n < len(messages) && cmp.Or(session, before.session) == before.session && reflect.DeepEqual(before.messages, messages[:n]) {
		session, known = before.session, n
		l.tally.add("conversations that continue the one before, whose messages are read once")
	}
	session = cmp.Or(session, "#"+strconv.Itoa(l.conversations))
	l.latest[episode] = conversation{session, messages}
	for i := known; i < len(messages); i++ {
		fields, _ := messages[i].(map[string]any)
		if err := l.addMessage(episode, fields, r, session); err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	return nil
}

// episodeOf refuses a log in which only some records name a user, since whose the others are cannot be known.
func (l *chatLog) episodeOf(path string, r record) (*Episode, error) {
	value := r.first(l.keys.User, "user_id", "userid", "user", "episode")
	if _, nested := value.(map[string]any); nested {
		return nil, errors.New(`the user is an object; set the option user to the key that identifies one, such as "user.id"`)
	}
	user := plainText(value)
	if len(l.episodes) == 0 {
		l.named = user != "" || l.keys.User != ""
	}
	switch {
	case l.named && user == "":
		return nil, r.lacks(cmp.Or(l.keys.User, "user_id"), "user")
	case !l.named && user != "":
		return nil, errors.New("this record names its user, and the earlier ones do not; name the user on each")
	}
	user = cmp.Or(user, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	if l.byUser[user] == nil {
		l.byUser[user] = &Episode{ID: user}
		if l.episodes = append(l.episodes, l.byUser[user]); !l.named {
			l.tally.add("files taken as one user's, since they name none (if they hold several, set the option user)")
		}
	}
	return l.byUser[user], nil
}

func (l *chatLog) addMessage(episode *Episode, r, whole record, session string) (err error) {
	role := strings.ToLower(plainText(r.first(l.keys.Role, "role", "from", "sender")))
	if role == "" {
		return r.lacks(cmp.Or(l.keys.Role, "role"), "role")
	}
	event := Event{ID: session, Role: cmp.Or(chatRoles[role], roleAliases[role], role)}
	if !slices.Contains(eventRoles, event.Role) {
		return options.Unknown("role", role, eventRoles)
	}
	content := r.first(l.keys.Text, "content", "text", "message", "value")
	if event.Text = chatText(content); event.Text == "" {
		if l.noText == nil && event.Role == "user" {
			l.noText = r.lacks(cmp.Or(l.keys.Text, "content"), "text")
		}
		l.tally.add("messages left out because they hold no text")
		return nil
	}
	timeOf := func(r record) string {
		return plainText(r.first(l.keys.Time, "time", "timestamp", "created_at", "created", "date"))
	}
	if when := cmp.Or(timeOf(r), timeOf(whole)); when != "" {
		if event.Time, err = dates.Parse(when); err != nil {
			return fmt.Errorf("time %w", err)
		}
	}
	episode.Events, l.usersSpeak = append(episode.Events, event), l.usersSpeak || event.Role == "user"
	return nil
}

// chatText keeps only the text of content that comes in parts.
func chatText(content any) string {
	switch content := content.(type) {
	case map[string]any:
		return chatText(record(content).first("", "text", "content", "parts"))
	case []any:
		var texts []string
		for _, part := range content {
			if text := chatText(part); text != "" {
				texts = append(texts, text)
			}
		}
		return strings.Join(texts, "\n")
	}
	return plainText(content)
}

// finish puts a user's messages in order of time, if all have one, and numbers them and their sessions.
func (l *chatLog) finish(e *Episode) {
	byTime := func(a, b Event) int { return a.Time.Compare(b.Time) }
	if !slices.ContainsFunc(e.Events, func(e Event) bool { return e.Time.IsZero() }) && !slices.IsSortedFunc(e.Events, byTime) {
		slices.SortStableFunc(e.Events, byTime)
		l.tally.add("users whose messages were sorted by time")
	}
	name, session := e.Events[0].ID, 0
	for i := range e.Events {
		event := &e.Events[i]
		if event.ID != name {
			name, session = event.ID, session+1
		}
		event.ID, event.Session = strconv.Itoa(i), session
	}
}
