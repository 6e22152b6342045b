#!/bin/sh
expect() {
	want=$1
	shift
	got=$(sh median.sh "$@")
	[ "$got" = "$want" ] || { echo "FAIL: the median of $* is $want, not $got"; exit 1; }
}

expect 7 7
expect 2 3 1 2
