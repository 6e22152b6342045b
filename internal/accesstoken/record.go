package accesstoken

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"
)

// Store keeps a JSON text for each token's name, where all nodes see it.
type Store interface {
	// TokenRecord returns "" if nothing is stored under name.
	TokenRecord(ctx context.Context, name string) (string, error)
	// SwapTokenRecord stores next unless a record other than previous is stored, and reports whether it did.
	SwapTokenRecord(ctx context.Context, name, previous, next string) (bool, error)
}

// record is what the [Store] has of a token.
type record struct {
	// Sealed is the encrypted token.
	Sealed []byte `json:"sealed,omitempty"`
	// LeasedUntil is set while a node renews the token.
	LeasedUntil time.Time `json:"leasedUntil,omitzero"`
	// text is the record as it is stored.
	text string
}

func (s *Source) load(ctx context.Context) (record, error) {
	text, err := s.opts.Store.TokenRecord(ctx, s.opts.Name)
	if err != nil {
		return record{}, fmt.Errorf("read the access token from the database: %w", err)
	}
	var stored record
	if json.Unmarshal([]byte(text), &stored) != nil {
		stored = record{} // a missing or damaged record is replaced
	}
	stored.text = text
	return stored, nil
}

func (s *Source) swap(ctx context.Context, previous, next record) (stored record, swapped bool, err error) {
	text, err := json.Marshal(next)
	if err != nil {
		return record{}, false, fmt.Errorf("encode the access token's record: %w", err)
	}
	next.text = string(text)
	swapped, err = s.opts.Store.SwapTokenRecord(ctx, s.opts.Name, previous.text, next.text)
	if err != nil {
		return record{}, false, fmt.Errorf("write the access token to the database: %w", err)
	}
	return next, swapped, nil
}

func (s *Source) seal(plain token) ([]byte, error) {
	aead, err := s.cipher()
	if err != nil {
		return nil, fmt.Errorf("encrypt the access token: %w", err)
	}
	text, err := json.Marshal(plain)
	if err != nil {
		return nil, fmt.Errorf("encode the access token: %w", err)
	}
	return aead.Seal(nil, nil, text, nil), nil
}

// unseal returns the zero token for whatever was not sealed with this secret and name.
func (s *Source) unseal(sealed []byte) token {
	aead, err := s.cipher()
	if err != nil {
		return token{}
	}
	var plain token
	text, err := aead.Open(nil, nil, sealed, nil)
	if err != nil || json.Unmarshal(text, &plain) != nil {
		return token{}
	}
	return plain
}

func (s *Source) cipher() (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, []byte(s.opts.Secret), nil, "openswarm access token "+s.opts.Name, sha256.Size)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
