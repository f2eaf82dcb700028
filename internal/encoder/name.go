package encoder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/encoder/bert"
)

// Local starts a name to say that its model runs in process, whatever server is set.
const Local = "local:"

var (
	hubName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	endsID  = regexp.MustCompile(`@[0-9a-f]{16}$`)
)

// ID returns the hash of a model's files that ends its full name, or "" for any other name.
func ID(name string) string { return strings.TrimPrefix(endsID.FindString(name), "@") }

// Source returns the Hugging Face name or the folder in a name.
func Source(name string) string { return endsID.ReplaceAllString(strings.TrimPrefix(name, Local), "") }

// Moved returns a name with another folder for its source. A full name still refuses any other model.
func Moved(name, folder string) string {
	if strings.HasPrefix(name, Local) {
		folder = Local + folder
	}
	return folder + endsID.FindString(name)
}

// InProcess reports whether a name stands for a model that runs in this process.
// Servers call their models by Hugging Face names and paths too, so a bare one of
// those is the server's where the config or the environment sets a server.
func InProcess(name string, servers llm.Config) bool {
	if strings.HasPrefix(name, Local) || ID(name) != "" {
		return true
	}
	return (hubName.MatchString(name) || IsPath(name)) && !hasServer(servers)
}

// hasServer reports whether the config or the environment gives the address of a server for embeddings.
func hasServer(c llm.Config) bool {
	return cmp.Or(c.Roles[llm.Embedding].BaseURL, c.BaseURL, getenv("MEMPOLICY_EMBEDDING_URL"), getenv("OPENAI_BASE_URL")) != ""
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// IsPath reports whether a [Source] is written as a folder.
func IsPath(source string) bool {
	return filepath.IsAbs(source) || strings.HasPrefix(source, ".") || strings.HasPrefix(source, "~/")
}

// FullName returns the [Encoder.Name] of a model in process. It downloads the
// model only if its files are not known in advance.
func FullName(ctx context.Context, name string) (string, error) {
	if p := findPin(Source(name)); p != nil {
		return withID(name, p.name, p.sums)
	}
	full, _, err := locate(ctx, name)
	return full, err
}

// locate returns a model's full name and its folder, downloading it if need be.
func locate(ctx context.Context, name string) (full, dir string, err error) {
	source := Source(name)
	switch p := findPin(source); {
	case p != nil:
		if full, err = withID(name, p.name, p.sums); err != nil {
			return "", "", err
		}
		dir, err = download(ctx, *p)
		return full, dir, failed(source, err)
	case hubName.MatchString(source):
		dir, err = download(ctx, pin{name: source, commit: "main"})
	case IsPath(source):
		dir, err = findFolder(source, ID(name) != "")
	default:
		err = fmt.Errorf("it is neither a folder nor a Hugging Face name, such as %s", Default)
	}
	if err == nil {
		err = bert.Check(dir)
	}
	sums := make([]string, len(bert.Files))
	for i := 0; i < len(sums) && err == nil; i++ {
		sums[i], err = sumOf(filepath.Join(dir, bert.Files[i]))
	}
	if err != nil {
		return "", "", failed(source, err)
	}
	full, err = withID(name, source, sums)
	return full, dir, err
}

func failed(source string, err error) error {
	if err != nil {
		return fmt.Errorf("the encoder %s: %w", source, err)
	}
	return nil
}

// findFolder also looks among the downloads for the folder of a policy that was
// trained elsewhere, since its ID says whether that is the right one.
func findFolder(path string, hasID bool) (string, error) {
	if isFolder(path) {
		return path, nil
	}
	root, err := home()
	if err != nil || !hasID {
		return "", fmt.Errorf("there is no such folder; name the one that holds %s", bert.ConfigFile)
	}
	if path = filepath.Join(root, filepath.Base(path)); !isFolder(path) {
		return "", fmt.Errorf("there is no such folder; put a copy there or at %s", path)
	}
	return path, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func sumOf(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// withID ends source with the ID of its files, unless the name asked for has another.
func withID(asked, source string, sums []string) (string, error) {
	id := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(sums, " "))))
	if want := ID(asked); want != "" && want != id {
		return "", fmt.Errorf("the policy was trained with the encoder %s, but the files of %s are those of %s; restore the first, or train the policy again", want, source, id)
	}
	return source + "@" + id, nil
}
