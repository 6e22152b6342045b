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

# adds NAME AWK writes a script that feeds its numbers to an awk program.
adds() {
	printf '#!/bin/sh\n# Prints the %s of the numbers that it is given.\n' "$1" >"$1.sh"
	printf "printf '%%s\\\\n' \"\$@\" | sort -n | awk '%s'\n" "$2" >>"$1.sh"
	echo "Add $1.sh."
}

# The first task is the story below. The dashboard's others are plainer.
if [ "$OPENSWARM_TASK_ID" != T1 ]; then
	case "$OPENSWARM_ROLE $OPENSWARM_TASK_ID $OPENSWARM_ITERATION" in
	draft*) echo '{"intent": "Do as the title says.", "approach": "Keep it small.", "bugFix": false}' ;;
	"worker T2 "*) adds mean '{ sum += $1 } END { print sum / NR }' ;;
	"worker T3 1") echo "QUESTION: Should no numbers at all be an error, or print nothing?" ;;
	"worker T4 "*) adds range 'NR == 1 { least = $1 } END { print $1 - least }' ;;
	"worker T5 "*) adds sum '{ sum += $1 } END { print sum }' ;;
	"worker T6 "*) adds mode '++seen[$1] > most { most = seen[$1]; mode = $1 } END { print mode }' ;;
	worker*) echo "Turn $OPENSWARM_ITERATION of $OPENSWARM_TASK_ID." >>NOTES.md && echo "A scripted agent can only leave a note." ;;
	reviewer*) echo '{"verdict": "APPROVE", "feedback": "A scripted Reviewer is easy to please."}' ;;
	esac
	exit
fi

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
