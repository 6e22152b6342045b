//go:build !linux

package sandbox

import "errors"

func findLandlock() (backend, error) { return nil, errors.New("only Linux has Landlock") }
