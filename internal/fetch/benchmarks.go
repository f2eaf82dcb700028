// Package fetch downloads benchmarks from their authors into a data folder.
package fetch

import (
	_ "embed"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// A Benchmark is a data set that can be downloaded. Its files land in the
// folder of its name.
type Benchmark struct {
	Name    string
	Summary string
	Credit  string
	Licence string
	Home    string // the authors' page
	Files   []File
}

// A File is one download.
type File struct {
	URL  string
	Path string // in the benchmark's folder, with forward slashes
	// SHA256 is that of the file as it lands, and empty where none is known.
	SHA256 string
	Format Format
}

// A Format says how a download is packed.
type Format int

// The formats of a download.
const (
	Plain Format = iota
	Gzip
	// Repository is a gzipped tar of a repository. The JSON and JSON Lines files
	// under its folder Path are kept. It has no hash.
	Repository
)

//go:embed beam.sha256
var beamSums string

// Benchmarks lists what can be fetched.
func Benchmarks() []Benchmark {
	const raw, archive = "https://raw.githubusercontent.com/", "https://codeload.github.com/"
	return []Benchmark{{
		Name: "locomo", Summary: "10 long conversations between two people",
		Credit: "Maharana et al., 2024", Licence: "CC BY-NC 4.0 (no commercial use)",
		Home: "https://github.com/snap-research/locomo",
		Files: []File{{
			URL:  raw + "snap-research/locomo/3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376/data/locomo10.json",
			Path: "locomo10.json", SHA256: "79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4",
		}},
	}, {
		Name: "beam", Summary: "the 20 conversations of BEAM's 100K set",
		Credit: "Tavakoli et al., 2025", Licence: "CC BY-SA 4.0, as others report; the pinned commit has no licence file",
		Home:  "https://github.com/mohammadtavakoli78/BEAM",
		Files: beamFiles(raw + "mohammadtavakoli78/BEAM/b2a3ee8ba12d68f83143dda191097dc3e028ddd3/chats/"),
	}, {
		Name: "longmemeval", Summary: "the 500 instances of LongMemEval's S set (277 MB)",
		Credit: "Wu et al., 2024", Licence: "MIT",
		Home: "https://github.com/xiaowu0162/LongMemEval",
		Files: []File{{
			URL: "https://huggingface.co/datasets/xiaowu0162/longmemeval-cleaned/resolve/" +
				"98d7416c24c778c2fee6e6f3006e7a073259d48f/longmemeval_s_cleaned.json",
			// The revision and hash are those that other users of the file publish.
			Path: "longmemeval_s_cleaned.json", SHA256: "d6f21ea9d60a0d56f34a05b609c79c88a451d2ae03597821ea3d5a9678c3a442",
		}},
	}, {
		Name: "memora", Summary: "a week, a month and a quarter of chats for each of 10 personas",
		Credit: "Uddin et al., 2026", Licence: "Apache-2.0",
		Home:  "https://github.com/geniesinc/Memora",
		Files: []File{{URL: archive + "geniesinc/Memora/tar.gz/a6493188efc836d6511ed5e4163fe3ba87da30ff", Path: "data", Format: Repository}},
	}, {
		Name: "rhelm", Summary: "a year of conversations for each of 10 users",
		Credit: "Zhang et al., 2026", Licence: "MIT",
		Home:  "https://github.com/microsoft/RHELM",
		Files: []File{{URL: archive + "microsoft/RHELM/tar.gz/ca896ec95aec8a64aa438a946a8a1febae7e2ea6", Path: "data", Format: Repository}},
	}, {
		Name: "realmem", Summary: "10 users' long projects, with 1,415 queries",
		Credit: "Bian et al., 2026", Licence: "Apache-2.0",
		Home:  "https://github.com/AvatarMemory/RealMemBench",
		Files: []File{{URL: archive + "AvatarMemory/RealMemBench/tar.gz/67afd0891d603adcc4458ff0449df306ef296b7a", Path: "dataset", Format: Repository}},
	}, {
		Name: "dyknow", Summary: "130 timelines of facts that changed",
		Credit: "Mousavi, Alghisi and Riccardi, 2024", Licence: "MIT",
		Home: "https://github.com/sislab-unitn/DyKnow",
		Files: []File{{
			URL:  raw + "sislab-unitn/DyKnow/1182dd89b981d32b41eecc473c9ebebc75366e69/grc_generated.json",
			Path: "grc_generated.json", SHA256: "8f5a8b8af4e9b62333ede181ae96d24182701f48873291042ceb70f305db7f99",
		}},
	}, {
		Name: "pbe", Summary: "text transformations given by examples",
		Credit: "Microsoft's PROSE team", Licence: "CC BY-SA 4.0, but for five tasks under ODbL 1.0 and three under CC BY-SA 3.0, which its LICENSE names; " +
			"its authors ask that it not be passed on",
		Home: "https://github.com/microsoft/prose-benchmarks",
		Files: []File{{
			URL:  archive + "microsoft/prose-benchmarks/tar.gz/2d1eeeae2f4248082cee1460676f83d97e493c13",
			Path: "Transformation.Text", Format: Repository,
		}},
	}, {
		Name: "gsm8k", Summary: "the test set of GSM8K's arithmetic word problems",
		Credit: "Cobbe et al., 2021", Licence: "MIT",
		Home: "https://github.com/openai/grade-school-math",
		Files: []File{{
			URL:  raw + "openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl",
			Path: "test.jsonl", SHA256: "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
		}},
	}, {
		Name: "mmlu-pro", Summary: "the 12,032 multiple-choice questions of MMLU-Pro's test set",
		Credit: "Wang et al., 2024", Licence: "MIT, as its data card says; its code is under Apache-2.0",
		Home: "https://github.com/TIGER-AI-Lab/MMLU-Pro",
		Files: []File{{
			URL: "https://huggingface.co/datasets/TIGER-Lab/MMLU-Pro/resolve/" +
				"b189ec765aa7ed75c8acfea42df31fdae71f97be/data/test-00000-of-00001.parquet",
			// The revision and hash are those that other users of the file publish.
			Path: "test.parquet", SHA256: "0e24a191921c2f453518a537a8b2117bd137e7714d4ef1565e9ba06c1ecb9ad8",
		}},
	}, {
		Name: "humaneval-js", Summary: "the 164 JavaScript programs of HumanEval-X",
		Credit: "Zheng et al., 2023", Licence: "Apache-2.0",
		Home: "https://github.com/THUDM/CodeGeeX",
		Files: []File{{
			URL: raw + "THUDM/CodeGeeX/2838420b7b4492cf3d16bce5320e26e65960c9e2/" +
				"codegeex/benchmark/humaneval-x/js/data/humaneval_js.jsonl.gz",
			Path: "humaneval_js.jsonl", SHA256: "da529500a73fcbc86bc8f6c7855c0f2c0fc7af1c4dc530e26a54bbfd17f97cef", Format: Gzip,
		}},
	}}
}

func beamFiles(base string) []File {
	var files []File
	for line := range strings.Lines(beamSums) {
		sum, path, _ := strings.Cut(strings.TrimSpace(line), "  beam/")
		files = append(files, File{URL: base + path, Path: path, SHA256: sum})
	}
	return files
}

// Find returns the benchmark with this name, in any letter case.
func Find(name string) (Benchmark, error) {
	var names []string
	for _, b := range Benchmarks() {
		if strings.EqualFold(b.Name, name) {
			return b, nil
		}
		names = append(names, b.Name)
	}
	return Benchmark{}, options.Unknown("benchmark", name, names)
}
