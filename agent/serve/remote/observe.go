package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mempolicy/mempolicy/agent/serve"
)

type observeInput struct {
	Text     string         `json:"text" jsonschema:"the message, as a string"`
	Role     string         `json:"role,omitempty" jsonschema:"user (the default), assistant, system or tool"`
	Time     moment         `json:"time,omitempty" jsonschema:"when it was said, like 2024-03-15T09:30:00Z or in Unix seconds; by default now"`
	ID       label          `json:"id,omitempty" jsonschema:"a name for the message, which makes it harmless to send again"`
	Session  label          `json:"session,omitempty" jsonschema:"a name or number for the sitting; by default a pause of over 30 minutes starts a new one"`
	Always   bool           `json:"always,omitempty" jsonschema:"true for a standing fact, such as an allergy, which is kept whole and shown in every recall"`
	Metadata serve.Metadata `json:"metadata,omitzero" jsonschema:"an object of your own values, for filters"`
	Expires  expiry         `json:"expires,omitempty" jsonschema:"when it leaves the memory, like 2024-03-15T09:30:00Z or in Unix seconds; by default never"`
	Replaces label          `json:"replaces,omitempty" jsonschema:"the id or part of an entry that this message takes the place of"`
}

func (in observeInput) message() (serve.Message, error) {
	if strings.TrimSpace(in.Text) == "" {
		return serve.Message{}, invalid("text is blank; give the message")
	}
	return serve.Message{ID: string(in.ID), Text: in.Text, Role: in.Role, Time: time.Time(in.Time), Session: string(in.Session),
		Always: in.Always, Metadata: in.Metadata, Expires: time.Time(in.Expires), Replaces: string(in.Replaces)}, nil
}

func observe(ctx context.Context, m *serve.Memory, scope string, in observeInput) (serve.Observation, error) {
	message, err := in.message()
	if err != nil {
		return serve.Observation{}, err
	}
	return m.Observe(ctx, scope, message)
}

type batchInput struct {
	Messages messageBatch `json:"messages" jsonschema:"a list of up to 1000 objects, each as observe takes it"`
}

type messageBatch []observeInput

var messageSchema = sync.OnceValue(schemaOf[observeInput])

func (b *messageBatch) UnmarshalJSON(list []byte) error {
	const most = 1000
	var objects []json.RawMessage
	if err := json.Unmarshal(list, &objects); err != nil {
		return err
	} else if len(objects) > most {
		return invalid("there are %d messages, and the limit is %d; send fewer at a time", len(objects), most)
	}
	*b = make(messageBatch, len(objects))
	for i, object := range objects {
		if err := decodeWithin(object, &(*b)[i], messageSchema(), fmt.Sprint("message ", i+1)); err != nil {
			return err
		}
	}
	return nil
}

type observationList struct {
	Observations []serve.Observation `json:"observations" jsonschema:"one for each message, in order"`
}

func observeAll(ctx context.Context, m *serve.Memory, scope string, in batchInput) (list observationList, err error) {
	messages := make([]serve.Message, len(in.Messages))
	for i := range messages {
		if messages[i], err = in.Messages[i].message(); err != nil {
			return list, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	list.Observations, err = m.ObserveAll(ctx, scope, messages)
	return list, err
}
