#!/bin/sh
# The demo's scripted agent. It plays each role through the command adapter,
# and makes two mistakes on purpose: one for the Reviewer, and one for the tests.
set -e
cat >/dev/null # a real agent would read its prompt
sleep "$1"

edit() {
	sed "$1" median.sh >median.new
	mv median.new median.sh
}

case "$OPENSWARM_ROLE $OPENSWARM_ITERATION" in
"draft 1")
	echo '{"intent": "Make median.sh right for any list of numbers.",
		"relevantFiles": ["median.sh", "test.sh"],
		"approach": "The numbers are sorted as text. Sort them as numbers.",
		"completionCriteria": ["The median of 9, 10 and 200 is 10.", "A test covers it."],
		"bugFix": true}'
	;;
"worker 1")
	edit 's/| sort |/| sort -n |/'
	echo 'expect 10 9 10 200' >>test.sh
	echo "Sort the numbers as numbers."
	;;
"reviewer 1")
	echo '{"verdict": "REVISE", "feedback": "An even count is still wrong: the median of 1 2 3 4 is 2.5. Average the middle two, and test it."}'
	;;
"worker 2")
	edit 's|print value\[middle\]|print NR % 2 ? value[middle] : int((value[middle] + value[middle + 1]) / 2)|'
	echo 'expect 2.5 1 2 3 4' >>test.sh
	echo "Average the middle two of an even count."
	;;
"worker 3")
	edit 's|int((value\[middle\] + value\[middle + 1\]) / 2)|(value[middle] + value[middle + 1]) / 2|'
	echo "Sort numerically, and average the middle two of an even count without rounding."
	;;
reviewer*)
	echo '{"verdict": "APPROVE", "feedback": "Both cases are handled and tested."}'
	;;
esac
