package accesstoken_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/accesstoken"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
)

// service mints token-number-1, token-number-2 and so on, each for ten hours.
type service struct {
	t              *testing.T
	home, url      string
	mints, elapsed atomic.Int64
	down           atomic.Bool
}

var errDown = errors.New("down")

func setup(t *testing.T) *service {
	t.Helper()
	t.Parallel()
	return &service{t: t, home: t.TempDir(), url: fakedatabase.URL(t)}
}

func (s *service) now() time.Time { return time.Unix(1e9, s.elapsed.Load()) }

// node opens the database anew, as another process would.
func (s *service) node() accesstoken.Options {
	db, err := store.Open(s.t.Context(), s.home, store.Options{URL: s.url})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { db.Close() })
	mint := func(context.Context) (string, time.Time, error) {
		if s.down.Load() {
			return "", time.Time{}, errDown
		}
		return fmt.Sprint("token-number-", s.mints.Add(1)), s.now().Add(10 * time.Hour), nil
	}
	return accesstoken.Options{Name: "app", Secret: "secret", Store: db, Now: s.now, Mint: mint}
}

func (s *service) want(source *accesstoken.Source, refused, want string) {
	s.t.Helper()
	if got, err := source.Token(s.t.Context(), refused); got != want || err != nil {
		s.t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestNodesShareEachRenewal(t *testing.T) {
	s := setup(t)
	nodes := []*accesstoken.Source{accesstoken.New(s.node()), accesstoken.New(s.node()), accesstoken.New(s.node())}
	for _, round := range [][2]string{{"", "token-number-1"}, {"token-number-1", "token-number-2"}} {
		var callers sync.WaitGroup
		for i := range 30 {
			callers.Go(func() { s.want(nodes[i%3], round[0], round[1]) })
		}
		callers.Wait()
	}
}

func TestATokenOutlivesARestartEncryptedAndHidden(t *testing.T) {
	s := setup(t)
	s.want(accesstoken.New(s.node()), "", "token-number-1")
	restarted := s.node()
	restarted.Secrets = redact.New()
	s.want(accesstoken.New(restarted), "", "token-number-1")
	text, err := restarted.Store.TokenRecord(t.Context(), "app")
	var stored struct{ Sealed []byte }
	if err != nil || json.Unmarshal([]byte(text), &stored) != nil || len(stored.Sealed) == 0 {
		t.Fatalf("got the record %q, %v", text, err)
	}
	if seen := text + string(stored.Sealed) + restarted.Secrets.Hide("token-number-1"); strings.Contains(seen, "token-number") {
		t.Errorf("the token shows in %q", seen)
	}
	restarted.Secret = "rotated"
	s.want(accesstoken.New(restarted), "", "token-number-2")
}

func TestATokenIsRenewedEarlyAndKeptWhileThatFails(t *testing.T) {
	s := setup(t)
	source := accesstoken.New(s.node())
	s.want(source, "", "token-number-1")
	s.elapsed.Add(int64(9 * time.Hour))
	s.down.Store(true)
	s.want(source, "", "token-number-1")
	if _, err := source.Token(t.Context(), "token-number-1"); !errors.Is(err, errDown) {
		t.Errorf("got %v in place of a refused token, want the failure to mint", err)
	}
	s.down.Store(false)
	s.elapsed.Add(int64(2 * time.Minute))
	s.want(source, "", "token-number-2")
}

func TestALeaseThatIsNotGivenUpEnds(t *testing.T) {
	s := setup(t)
	stuck, other := s.node(), accesstoken.New(s.node())
	stuck.Mint = func(context.Context) (string, time.Time, error) {
		s.elapsed.Add(int64(time.Minute))
		s.want(other, "", "token-number-1")
		return "late", time.Time{}, nil
	}
	s.want(accesstoken.New(stuck), "", "late")
	s.want(accesstoken.New(s.node()), "", "token-number-1")
}
