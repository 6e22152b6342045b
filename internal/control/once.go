package control

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/store"
)

// Once carries out an order that its sender may repeat, as after a lost reply. key is the same for each try, and unique
// otherwise. If an earlier try has taken effect, order has none, and repeated is true.
// created is then the id of the task that the earlier try has created, if any.
func (s *Service) Once(
	ctx context.Context, key string, order func(context.Context) error,
) (repeated bool, created string, err error) {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
	if created, err := s.store.TaskOfRequest(ctx, digest); !errors.Is(err, store.ErrNotFound) {
		return err == nil, created, err
	}
	err = order(store.WithRequest(ctx, digest))
	if !errors.Is(err, store.ErrRepeated) {
		return false, "", err
	}
	created, err = s.store.TaskOfRequest(ctx, digest) // the other try has overtaken this one
	return err == nil, created, err
}
