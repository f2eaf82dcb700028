package secrets

import (
	"strings"
	"testing"
)

// The keys are made up, and in pieces so that no scanner takes them for real.
const noise = "x7Kq2mZp9RtB4vLw8YcN3sHd6JfG1aUe5oXi"

func TestRedact(t *testing.T) {
	for _, c := range [][2]string{
		{"Use § for CI.", "ghp_" + noise},
		{"id §, please", "AKIA" + "Q3EGRZ7XKM2PW5TB"},
		{"export MY_API_KEY=§", noise},
		{"Here:\n§\nThanks.", "-----BEGIN RSA PRIVATE " + "KEY-----\n" + noise + noise + "\n-----END RSA PRIVATE KEY-----"},
		{"My password is §.", "swordfish"},
		{"The password for the office wifi is §, so use it.", "tr0ub4dor&3"},
		{`I changed my passphrase to "§" today.`, "correct horse"},
		{`{"password": "§", "user": "ana"}`, "hunter"},
		{"Use the password § to log in.", "Tr0ub4dor3"},
		{"pwd=§", "abc12345"},
		{"My API key is §.", noise},
		{"Authorization: Bearer §", noise},
		{"The token is §.", "xKqm7ZpRtBvLwYcN"},
		{"The token is §.", "xKqmZpRtBvLwYcNsHd6"},
		{"postgres://ana:§@db.example/x", "p@ss"},
	} {
		text, want := strings.Replace(c[0], "§", c[1], 1), strings.Replace(c[0], "§", Mark, 1)
		if got := Redact(text); got != want || Redact(got) != got {
			t.Errorf("%q became %q, and then %q", text, got, Redact(got))
		}
	}
	for _, plain := range []string{"", "I forgot my password again.", "My password is too short for them.", "The key is under the mat.", "The key is self-determination.",
		"See https://example.org:8080/a@b.", "commit 429bb5e0c1f7a2d94be0a6c35d18f7e2b9a04c61", "İ keep bees."} {
		if got := Redact(plain); got != plain {
			t.Errorf("%q became %q", plain, got)
		}
	}
	if key, other := RedactValue("api_key", noise), RedactValue("trace", noise); key != Mark || other != noise {
		t.Errorf("the values became %q and %q", key, other)
	}
}
