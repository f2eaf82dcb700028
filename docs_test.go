package mempolicy_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func anchors(page []byte) (all []string) {
	for _, h := range heading.FindAllSubmatch(page, -1) {
		all = append(all, "#"+strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(string(h[1]), "")), " ", "-"))
	}
	return all
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	links := 0
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pages, _ := filepath.Glob(pattern)
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, l := range link.FindAllStringSubmatch(string(text), -1) {
				target := page
				if links++; l[1] != "" {
					target = filepath.Join(filepath.Dir(page), l[1])
				}
				if _, err := os.Stat(target); err != nil {
					t.Errorf("%s: %v", page, err)
				} else if linked, _ := os.ReadFile(target); l[2] != "" && !slices.Contains(anchors(linked), l[2]) {
					t.Errorf("%s: %s has no heading for %s", page, target, l[2])
				}
			}
		}
	}
	if links == 0 {
		t.Error("no page was read")
	}
}
