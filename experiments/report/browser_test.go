package report_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// probe loads the page in frames, uses it, and prints what it measures. The last frame is as wide as A4 and has the print styles.
//
//go:embed testdata/probe.html
var probe []byte

func TestPageInChromium(t *testing.T) {
	chromium := need(t, "chromium")
	dir := buildFull(t, markup, false)
	must(t, os.WriteFile(filepath.Join(dir, "probe.html"), probe, 0o666))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--allow-file-access-from-files", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, "file://"+filepath.Join(dir, "probe.html"))...).Output()
	must(t, err)
	found := regexp.MustCompile(`<output>(%[^<]+)</output>`).FindSubmatch(dom)
	if found == nil {
		t.Fatalf("the probe did not run:\n%s", dom)
	}
	text, err := url.PathUnescape(string(found[1]))
	must(t, err)
	var views map[string]struct {
		Sections, Foreign, Clipped, Unnamed, Faint []string
		Plots, Overflow, AnswerEnd                 int
		SmallestText                               float64
		Leader, First, Filtered, Linked            string
		Dark                                       bool
	}
	must(t, json.Unmarshal([]byte(text), &views))
	for _, name := range []string{"laptop", "phone", "dark", "print"} {
		page := views[name]
		if !slices.Equal(page.Sections, sections) || page.Plots < 10 || page.Leader != "=<blink>&\"|$ 北" || page.Dark != (name == "dark") {
			t.Errorf("%s: something is missing: %+v", name, page)
		}
		if len(slices.Concat(page.Foreign, page.Clipped, page.Unnamed, page.Faint)) > 0 || page.Overflow > 0 || page.AnswerEnd > 400 || page.SmallestText < 8.5 {
			t.Errorf("%s: something is out of place: %+v", name, page)
		}
		if !strings.Contains(page.First, "Said at event 1, and forgotten at event 2") || !strings.Contains(page.First, "fifo: success 1.00") ||
			!strings.Contains(page.Filtered, "updated at event 3, and replaced by “"+secret) || strings.Contains(page.Filtered, "forgotten") ||
			!strings.Contains(page.Linked, "Asked at event 7") {
			t.Errorf("%s: the questions do not say why they failed: %+v", name, page)
		}
	}
}
