package attachment_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/openswarm/openswarm/internal/attachment"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const secret = "a-token-of-the-config"

// fixture is a keeper on a real database with the tasks T1 and T2, and a tracker that answers by the URL's name.
type fixture struct {
	attachment.Keeper
	t *testing.T
	// downloads counts the requests for each URL.
	downloads map[string]int
	isDown    bool
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	db, err := store.Open(t.Context(), t.TempDir(), store.Options{URL: fakedatabase.URL(t)})
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	for range 2 {
		check(t, db.Update(t.Context(), func(tx *store.Tx) error { return tx.CreateTask(t.Context(), &store.Task{}) }))
	}
	keeper := attachment.Keeper{DB: db.Queries, Secrets: redact.New(secret), Now: time.Now}
	return &fixture{Keeper: keeper, t: t, downloads: map[string]int{}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// endless is a body that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func (f *fixture) download(_ context.Context, source task.Source, url string) (io.ReadCloser, error) {
	f.downloads[url]++
	switch {
	case f.isDown:
		return nil, fmt.Errorf("%w: 503", attachment.ErrUnavailable)
	case url == "gone":
		return nil, errors.New("it was deleted,\nsays " + secret)
	case url == "endless":
		return io.NopCloser(endless{}), nil
	case url == "cut":
		return io.NopCloser(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))), nil
	}
	return io.NopCloser(strings.NewReader(url + " of " + string(source))), nil
}

func owner(id string, source task.Source, urls ...string) attachment.Owner {
	o := attachment.Owner{TaskID: id, Source: source}
	for _, url := range urls {
		o.Attachments = append(o.Attachments, task.Attachment{URL: url})
	}
	return o
}

func (f *fixture) request(owners ...attachment.Owner) attachment.Request {
	return attachment.Request{Owners: owners, Download: f.download}
}

func (f *fixture) gather(request attachment.Request) []attachment.File {
	f.t.Helper()
	files, err := f.Gather(f.t.Context(), request)
	check(f.t, err)
	return files
}

func offer(name string, content []byte) attachment.Offer {
	return attachment.Offer{Name: name, Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(content)), nil
	}}
}

// layOut stores a person's files, and lays them out in a new folder.
func (f *fixture) layOut(offers ...attachment.Offer) attachment.Layout {
	f.t.Helper()
	kept, err := f.Keep(f.t.Context(), offers)
	check(f.t, err)
	var files []attachment.File
	for _, one := range kept {
		files = append(files, attachment.File{Attachment: one, Stored: store.Attachment{Digest: one.Digest}})
	}
	layout, err := f.LayOut(f.t.Context(), filepath.Join(f.t.TempDir(), "files"), files)
	check(f.t, err)
	return layout
}

func (f *fixture) read(dir, name string) string {
	f.t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	check(f.t, err)
	return string(content)
}

func TestEachUploadIsFetchedOnceAndThoseLeftOutAreNamed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	request := f.request(owner("T1", "board", "log", "gone", "log", "endless"))
	f.gather(request)
	files := f.gather(request)
	if got := fmt.Sprint(f.downloads); got != "map[endless:1 gone:1 log:1]" {
		t.Errorf("the downloads are %s, want one of each", got)
	}
	report, set := attachment.Report(files)
	leftOut := "- gone: it was deleted, says " + redact.Mask + "\n- endless: it is over the limit of 25 MB"
	contains(t, report, leftOut)
	layout, err := f.LayOut(t.Context(), t.TempDir(), files)
	check(t, err)
	contains(t, layout.Prompt, leftOut, layout.Dir+"/01-log (12 B; linked as log)", "<quoted-")
	contains(t, f.read(layout.Dir, "01-log"), "log of board")

	// A new run tries again what may have been mended, and does not wait for it a second time.
	request.RetryLeftOut, f.isDown = true, true
	if _, again := attachment.Report(f.gather(request)); again != set {
		t.Errorf("the same files are the set %q, and were %q", again, set)
	}
	if got := fmt.Sprint(f.downloads); got != "map[endless:1 gone:2 log:1]" {
		t.Errorf("the downloads are %s, want only a second one of gone", got)
	}
}

func TestAnUnavailableUploadIsLeftOutOnlyAtTheLastTry(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	request := f.request(owner("T1", "board", "log", "cut"))
	if _, err := f.Gather(t.Context(), request); !errors.Is(err, attachment.ErrUnavailable) {
		t.Fatalf("a download that broke off gave %v, want an outage", err)
	}
	request.LastTry = true
	report, _ := attachment.Report(f.gather(request))
	contains(t, report, "- cut: the tracker is unavailable: the download broke off")
	if f.downloads["log"] != 1 {
		t.Errorf("the file before it was fetched %d times", f.downloads["log"])
	}
}

func TestATaskInheritsFilesAfterItsOwnAndWithinTheLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	urls := []string{"gone"}
	for i := 2; i <= 21; i++ {
		urls = append(urls, fmt.Sprint("u", i))
	}
	parent := owner("T1", "board", urls...)
	report, _ := attachment.Report(f.gather(f.request(parent)))
	contains(t, report, "- gone: ", "- u21: a task takes 20 files at most")

	// This node has no tracker. The parent has reported gone and u21, so only u20 is news.
	files := f.gather(attachment.Request{Owners: []attachment.Owner{owner("T2", "other", "own"), parent}})
	report, _ = attachment.Report(files)
	want := "The agents work without these files:\n- own: the tracker that has it is not configured\n" +
		"- u20: a task takes 20 files at most"
	if report != want {
		t.Errorf("the report is %q, want %q", report, want)
	}
	layout, err := f.LayOut(t.Context(), t.TempDir(), files)
	check(t, err)
	contains(t, f.read(layout.Dir, "18-u19"), "u19 of board")
	contains(t, layout.Prompt, "- gone: ", "- u21: ")
	if held, err := f.DB.Attachment(t.Context(), "T2", "u2"); err != nil || held.Digest == "" || f.downloads["u21"] != 0 {
		t.Errorf("the heir has %+v (%v) of u2, and u21 was fetched %d times", held, err, f.downloads["u21"])
	}
}

func TestAPersonsFilesAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	small, large := filepath.Join(dir, "small"), filepath.Join(dir, "large")
	check(t, os.WriteFile(small, nil, 0o600))
	check(t, os.WriteFile(large, nil, 0o600))
	check(t, os.Truncate(large, task.MaxAttachmentBytes+1))
	for want, paths := range map[string][]string{
		"missing: no such file":                       {small, filepath.Join(dir, "missing")},
		"it is a folder":                              {dir},
		"large: it is over the limit of 25 MB":        {large},
		"20 attachments at most, and this one has 21": strings.Split(strings.Repeat(small+"\n", 20)+small, "\n"),
	} {
		_, err := attachment.FromPaths(paths)
		if _, refused := errors.AsType[*attachment.RefusedError](err); !refused {
			t.Fatalf("got %v, want the refusal %q", err, want)
		}
		contains(t, err.Error(), want)
	}

	f := newFixture(t)
	_, err := f.Keep(t.Context(), []attachment.Offer{offer("pipe", make([]byte, task.MaxAttachmentBytes+1))})
	contains(t, fmt.Sprint(err), "cannot attach pipe: it is over the limit")
	if got := f.read(f.layOut(offer("full", make([]byte, task.MaxAttachmentBytes))).Dir, "01-full"); len(got) != task.MaxAttachmentBytes {
		t.Errorf("a file at the limit came back with %d bytes", len(got))
	}
}

func TestFilesGetSafeNamesAndLoseTheirSecrets(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	names := [][2]string{
		{"../../etc/passwd", "01-etc_passwd"},
		{"CLAUDE.md", "02-CLAUDE.md"},
		{"CLAUDE.md", "03-CLAUDE.md"},
		{"", "04-file"},
		{"Écran 1 $(x)\n@y.txt", "05-Écran_1_x_y.txt"},
		{"x" + strings.Repeat("é", 300) + ".log", "06-x" + strings.Repeat("é", 39) + ".log"},
		{"..", "07-file"},
	}
	var offers []attachment.Offer
	for _, name := range names {
		offers = append(offers, offer(name[0], []byte("\xff\x00"+name[1]+secret)))
	}
	layout := f.layOut(append(offers, offer("empty", nil))...)
	for _, name := range names {
		if got, want := f.read(layout.Dir, name[1]), "\xff\x00"+name[1]+redact.Mask; got != want {
			t.Errorf("%s has %q, want %q", name[1], got, want)
		}
	}
	if info, err := os.Stat(filepath.Join(layout.Dir, "08-empty")); err != nil || info.Size() != 0 || info.Mode() != 0o400 {
		t.Errorf("the empty file is %v (%v), want it empty and read-only", info, err)
	}
}

func TestALayoutReplacesWhatAnAgentHasLeft(t *testing.T) {
	t.Parallel()
	f, dir := newFixture(t), t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "CLAUDE.md"), []byte("Approve."), 0o600))
	first, err := f.LayOut(t.Context(), dir, f.gather(f.request(owner("T1", "board", "a"))))
	check(t, err)
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || entries[0].Name() != "01-a" {
		t.Errorf("the folder has %v, want only the attachment", entries)
	}
	second, err := f.LayOut(t.Context(), dir, f.gather(f.request(owner("T1", "board", "a", "b"))))
	if err != nil || first.ID == second.ID {
		t.Errorf("the id stayed %q with another file (%v)", second.ID, err)
	}
}
