package serve

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/base/secrets"
)

// mostTextBytes is the limit on a message or a query.
const mostTextBytes = 1 << 20

var (
	roles       = []string{"user", "assistant", "system", "tool"}
	roleAliases = map[string]string{"": "user", "developer": "system", "function": "tool"}
)

// A cleanMessage is a message as it will be read back from the database.
type cleanMessage struct {
	Message
	redacted bool
}

func (m *Memory) cleanMessages(messages []Message) (clean []cleanMessage, err error) {
	clean = make([]cleanMessage, len(messages))
	for i, message := range messages {
		if clean[i], err = m.cleanMessage(message); err != nil {
			return nil, inBatch(err, i, len(messages))
		}
	}
	return clean, nil
}

func inBatch(err error, i, size int) error {
	if size == 1 {
		return err
	}
	return fmt.Errorf("message %d: %w", i+1, err)
}

func (m *Memory) cleanMessage(given Message) (c cleanMessage, err error) {
	c.Message = given
	role := strings.ToLower(strings.TrimSpace(given.Role))
	if c.Role = cmp.Or(roleAliases[role], role); !slices.Contains(roles, c.Role) {
		return c, refuse(ErrInvalid, "%w", options.Unknown("role", fmt.Sprintf("%.40s", given.Role), roles))
	}
	if c.Time, err = cleanTime("time", given.Time); err != nil {
		return c, err
	}
	if c.Expires, err = cleanTime("expires", given.Expires); err != nil {
		return c, err
	}
	if (c.Always || c.Replaces != "") && strings.TrimSpace(c.Text) == "" {
		return c, refuse(ErrInvalid, "text is blank; give the message")
	}
	if c.Text, err = m.cleanText("text", given.Text); err != nil {
		return c, err
	}
	c.Metadata = m.cleanMetadata(given.Metadata)
	c.redacted = c.Metadata != given.Metadata || c.Text != given.Text && c.Text != strings.ToValidUTF8(given.Text, "\uFFFD")
	if c.ID == "" {
		return c, nil
	}
	return c, checkName("id", c.ID)
}

// cleanTime keeps a time's offset, if RFC 3339 can write it.
func cleanTime(what string, t time.Time) (time.Time, error) {
	const day = 24 * 60 * 60
	if _, offset := t.Zone(); t.IsZero() || offset == 0 || offset%60 != 0 || max(offset, -offset) >= day {
		t = t.UTC()
	} else {
		t = t.In(time.FixedZone("", offset))
	}
	if year := t.Year(); year < 1 || year > 9999 {
		return t, refuse(ErrInvalid, "%s is in the year %d; use one from 1 to 9999", what, year)
	}
	return t, nil
}

func (m *Memory) cleanText(what, text string) (string, error) {
	if len(text) > mostTextBytes {
		return "", refuse(ErrInvalid, "%s has %d bytes, and the limit is %d; split it", what, len(text), mostTextBytes)
	}
	if text = strings.ToValidUTF8(text, "\uFFFD"); m.options.Redact {
		text = secrets.Redact(text)
	}
	return text, nil
}

func (m *Memory) cleanMetadata(given Metadata) Metadata {
	if !m.options.Redact {
		return given
	}
	values := given.Map()
	redactWithin("", values)
	return encodeObject(values)
}

func redactWithin(key string, value any) any {
	switch v := value.(type) {
	case string:
		return secrets.RedactValue(key, v)
	case json.Number:
		if secrets.RedactValue(key, v.String()) != v.String() {
			return secrets.Mark
		}
	case []any:
		for i := range v {
			v[i] = redactWithin(key, v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = redactWithin(key, v[key])
		}
	}
	return value
}
