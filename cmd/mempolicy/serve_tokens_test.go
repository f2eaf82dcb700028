package main

import (
	"reflect"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
)

func TestTokenFilesAsPeopleSaveThem(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, refusal := range map[string]string{
		"s3\r\n": "", "\ufeff s3\n\n": "", "\xff\xfes\x003\x00\r\x00\n\x00": "", "\xfe\xff\x00s\x003": "",
		"s\x003\x00": "invisible", "s3\u200b": "invisible", "# mine\ns3": "several lines", " \n": "empty", "s\xe93": "not UTF-8",
	} {
		writeText(t, "token", text)
		if token, err := readToken("token"); refusal == "" && (err != nil || token != "s3") || refusal != "" && (err == nil || !strings.Contains(err.Error(), refusal)) {
			t.Errorf("%q gave %q, %v", text, token, err)
		}
	}
}

func TestAccessFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(tokenVariable, "root")
	const good = "[[token]]\nsecret = 'hush'\nwrite = ['ana']\nread = ['team/*']\n"
	writeText(t, "access.toml", good)
	want := map[string]serve.Access{"root": {Write: []string{"*"}}, "hush": {Read: []string{"team/*"}, Write: []string{"ana"}}}
	if got := orPanic(readTokens("", "access.toml")); !reflect.DeepEqual(got, want) {
		t.Errorf("the tokens are %v", got)
	}
	for text, refusal := range map[string]string{
		"": "no [[token]]", good + good: "secret of another", good + "read_only = true": "not a key", "[[token]]\nsecret = hush": "line 2",
		"[[token]]\nsecret = 'hush'": "needs scopes", "[[token]]\nread = ['*']": "empty", "[[token]]\nsecret = 'hush'\nread = ['*/a']": "needs scopes",
	} {
		writeText(t, "access.toml", text)
		if _, err := readTokens("", "access.toml"); err == nil || !strings.Contains(err.Error(), refusal) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
