#!/bin/sh
# Prints the median of the numbers that it is given.
printf '%s\n' "$@" | sort | awk '
	{ value[NR] = $1 }
	END {
		middle = int((NR + 1) / 2)
		print value[middle]
	}'
