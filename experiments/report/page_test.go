package report_test

import (
	"bytes"
	"encoding/base64"
	"html"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/experiments/internal/resultstest"
	"github.com/mempolicy/mempolicy/experiments/report"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

var (
	download = regexp.MustCompile(`download="([^"]+)" href="data:[^,]+,([^"]*)"`)
	tag      = regexp.MustCompile(`<[^>]*>`)
)

// downloads returns the files inside a page, by name.
func downloads(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	for _, found := range download.FindAllStringSubmatch(string(read(t, dir, report.File)), -1) {
		content, err := base64.StdEncoding.DecodeString(html.UnescapeString(found[2]))
		must(t, err)
		files[found[1]] = content
	}
	return files
}

func wantWords(t *testing.T, dir string, words ...string) {
	t.Helper()
	text := html.UnescapeString(tag.ReplaceAllString(string(read(t, dir, report.File)), ""))
	for _, word := range words {
		if !regexp.MustCompile(word).MatchString(text) {
			t.Errorf("the page does not say %q", word)
		}
	}
}

func play(name string, role policy.Role, level float64) []results.Record {
	return resultstest.Records(results.Trial{Policy: name, Role: role}, level, 10, 5)
}

func TestTheAnswerNamesTheWinnerItsMarginAndTheVerdict(t *testing.T) {
	fifo, oracle := play("fifo", policy.RuleRole, 0.3), play("oracle", policy.ReferenceRole, 0.7)
	for want, others := range map[string][]results.Record{
		`mine has the highest return, 0.5\d+, and leads the best rule, fifo, by 0.[01]\d+ \[0.\d+, 0.\d+\]; the verdict is better`: play("mine", policy.LearnedRole, 0.4),
		`fifo has the highest return, 0.4\d+, and leads the next best, mine, by 0.[01]\d+ \[0.\d+, 0.\d+\]; the verdict is better`: play("mine", policy.LearnedRole, 0.2),
		`leads the .*; the verdict is within noise.*could have detected a lead of about 0.0`:                                       play("level", policy.LearnedRole, 0.3),
		`fifo has a return of 0.4.*no rival`: nil,
	} {
		dir := resultstest.Folder(t, "", slices.Concat(fifo, oracle, others))
		must(t, report.Build(dir))
		wantWords(t, dir, want)
	}
}

func TestABaselineThatWinsLeadsTheNextBest(t *testing.T) {
	dir := resultstest.Folder(t, "", slices.Concat(play("fifo", policy.RuleRole, 0.1), play("mine", policy.LearnedRole, 0.3), play("neural", policy.LearnedRole, 0.4)))
	must(t, report.BuildWith(dir, report.Options{Baseline: "neural"}))
	wantWords(t, dir, `neural has the highest return.*the next best, mine, by 0.[01].*Against the baseline, neural: 2 worse`)
}

func TestThePageStandsAlone(t *testing.T) {
	dir := buildFull(t, "mine", false)
	wantWords(t, dir, `mine has the highest return at 2 of the sweep's 2 points, where it leads the baseline`,
		`success − 0.25 × tokens / 1000 − 2 × stale`, `fifo forget the oldest`, `kind = ppo`, `fifo, the best rule`,
		`mempolicy run config.toml --out again --baseline fifo`, `seeds 1, 2, 3, 4, 5`, `commit 0123456789ab`, `777\s*55\s*6\s*(b2){32}`)
	files, page := downloads(t, dir), read(t, dir, report.File)
	kinds := map[string]int{}
	for name := range files {
		if !strings.HasSuffix(name, "-all.csv") {
			kinds[filepath.Ext(name)]++
		}
	}
	tables, plots := bytes.Count(page, []byte("<table")), bytes.Count(page, []byte("<figure"))
	if want := map[string]int{".csv": tables, ".md": tables, ".tex": tables, ".svg": plots, ".pdf": plots, ".toml": 1}; !maps.Equal(kinds, want) {
		t.Errorf("the downloads are %v, want %v", kinds, want)
	}
	if !bytes.Equal(files["config.toml"], read(t, dir, "config.toml")) || !bytes.Equal(files["loss.pdf"], read(t, dir, "plots", "loss.pdf")) {
		t.Error("a download differs from its file")
	}
	colours := map[string]bool{}
	for _, found := range regexp.MustCompile(`color: (#\w+)"[^>]*></i>fifo`).FindAllSubmatch(page, -1) {
		colours[strings.ToUpper(string(found[1]))] = true
	}
	for colour := range colours {
		for _, plot := range []string{"leaderboard", "leaderboard-2", "sweep", "tokens", "along", "curves"} {
			if !bytes.Contains(files[plot+".svg"], []byte(colour)) {
				t.Errorf("%s.svg lacks fifo's colour, %s", plot, colour)
			}
		}
	}
	if len(colours) != 1 {
		t.Errorf("fifo has the colours %v", colours)
	}
}

func TestNoTextLeavesNone(t *testing.T) {
	for _, noText := range []bool{false, true} {
		dir := buildFull(t, "mine", noText)
		files := downloads(t, dir)
		files[report.File] = read(t, dir, report.File)
		if told := bytes.Contains(bytes.Join(slices.Collect(maps.Values(files)), nil), []byte(secret)); told == noText {
			t.Errorf("with NoText %v, the data's text is on the page: %v", noText, told)
		}
		wantWords(t, dir, `"cause":"forgotten"`)
	}
}

func TestRowsThatNoResultListsAreRefused(t *testing.T) {
	fifo := resultstest.Records(results.Trial{Policy: "fifo", Role: policy.RuleRole}, 0.3, 6, 1)
	dir := resultstest.Folder(t, "", fifo)
	resultstest.Save(t, filepath.Join(dir, results.RecordsFile), append(fifo, resultstest.Records(results.Trial{Policy: "mine"}, 0.4, 6, 1)...)...)
	if err := report.Build(dir); err == nil || !strings.Contains(err.Error(), `row 7 is of "mine"`) {
		t.Errorf("got the error %v", err)
	}
}

func TestAnEarlierReleasesVerdictsAreComputedAgain(t *testing.T) {
	dir := resultstest.Folder(t, "", slices.Concat(play("fifo", policy.RuleRole, 0.1), play("salience", policy.RuleRole, 0.4)))
	old := strings.NewReplacer(`"statistics": 2,`, "", `"worse"`, `"within noise"`).Replace(string(read(t, dir, results.ResultsFile)))
	must(t, os.WriteFile(filepath.Join(dir, results.ResultsFile), []byte(old), 0o666))
	must(t, report.Build(dir))
	wantWords(t, dir, "the verdict is better", "computed again")
}

func need(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skip(program, "is not on PATH")
	}
	return path
}

func TestTablesAndPlotsCompileInLaTeX(t *testing.T) {
	dir := buildFull(t, `[*a_b] & 5% #{c}^~\d $<é>|`, false)
	if categories := string(read(t, dir, "tables", "categories.tex")); !regexp.MustCompile(`(?s)policy & .*category.*\\mathbf\{0.6\d\}.*fifo & \$0.4`).MatchString(categories) {
		t.Errorf("the categories are not columns with the best in bold:\n%s", categories)
	}
	pdflatex := need(t, "pdflatex")
	for name, content := range downloads(t, dir) {
		must(t, os.WriteFile(filepath.Join(dir, "tables", "page-"+name), content, 0o666))
	}
	paper := `\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}` + "\n"
	for pattern, command := range map[string]string{"tables/*.tex": `\input`, "plots/*.pdf": `\includegraphics[width=\textwidth]`} {
		paths, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, path := range paths {
			paper += command + "{" + path + "}\n\n"
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "paper.tex"), []byte(paper+`\end{document}`), 0o666))
	cmd := exec.CommandContext(t.Context(), pdflatex, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex")
	cmd.Dir = dir
	if said, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(said, []byte("categories.tex")) {
		t.Errorf("%v:\n%s", err, said)
	}
}

func TestAReferenceIsNoRivalEvenAsTheBaseline(t *testing.T) {
	dir := resultstest.Folder(t, "", slices.Concat(play("fifo", policy.RuleRole, 0.1), play("mine", policy.LearnedRole, 0.3), play("oracle", policy.ReferenceRole, 0.7)))
	must(t, report.BuildWith(dir, report.Options{Baseline: "oracle"}))
	wantWords(t, dir, `mine has the highest return.*leads the best rule, fifo, by 0.[12].*Against the baseline, oracle: 2 worse`)
}

func TestSavedCSVKeepsItsReleasedColumns(t *testing.T) {
	tools := resultstest.Records(results.Trial{Policy: "lru", Role: policy.RuleRole, Group: results.Group{Stream: "tools"}}, 0.3, 6, 1)
	dir := resultstest.Folder(t, "", play("fifo", policy.RuleRole, 0.3), tools)
	must(t, os.WriteFile(filepath.Join(dir, "config.toml"), []byte("[stream]\nkind = \"drift\"\n"), 0o666))
	must(t, report.Build(dir))
	saved := read(t, dir, "tables", "loss.csv")
	if want := "stream,policy,success,not retrieved,evicted,superseded,never written,unused writes\n,fifo,"; !bytes.HasPrefix(saved, []byte(want)) {
		t.Errorf("loss.csv is\n%s", saved)
	}
	if files := downloads(t, dir); !bytes.Equal(files["loss-all.csv"], saved) || files["along-all.csv"] == nil {
		t.Error("the page lacks a whole table")
	}
	wantWords(t, dir, "On drift", "forgotten")
}

func TestAContestantsCredentialsStayOutOfThePage(t *testing.T) {
	dir := resultstest.Folder(t, "", play("mine", results.ContestantRole, 0.3))
	config := "[[policy]]\nname = \"mine\"\ntoken_env = \"MINE\"\napi_key = \"" + secret + "\"\n[policy.store]\n  password = \"" + secret + "\"\n"
	must(t, os.WriteFile(filepath.Join(dir, "config.toml"), []byte(config), 0o666))
	must(t, report.Build(dir))
	if both := slices.Concat(read(t, dir, report.File), downloads(t, dir)["config.toml"]); bytes.Contains(both, []byte(secret)) {
		t.Error("the page holds a credential")
	}
	wantWords(t, dir, `api_key = "\(left out\)"`, `token_env = "MINE"`)
}

func TestAShortfallIsHarderToDetectAmongSeveralRules(t *testing.T) {
	detectable := func(role policy.Role) float64 {
		all, err := results.Summarise(slices.Concat(play("best", policy.RuleRole, 0.4), play("fifo", role, 0.3), play("lru", role, 0.2)))
		must(t, err)
		return all[1].Versus.Return.Detectable
	}
	if among, alone := detectable(policy.RuleRole), detectable(policy.LearnedRole); among <= alone {
		t.Errorf("the best of three rules is %v from being told apart, and a lone rule %v", among, alone)
	}
}
