package e2e_test

import "golang.org/x/sys/unix"

const getTerminalSettings = unix.TCGETS
