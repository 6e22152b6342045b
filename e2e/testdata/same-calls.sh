#!/bin/sh
# Makes the git, agent and test calls that `openswarm run` makes for a task that
# passes at once, and nothing else. Usage: same-calls.sh CHECKOUT NAME
set -e
checkout=$1 mirror=$HOME/baseline/mirror own=$HOME/baseline/$2/git work=$HOME/baseline/$2/work
# Like OpenSwarm, it lays out git directories without starting git.
mkdir -p "$mirror/objects" "$mirror/refs" "$own/objects/info" "$own/refs" "$work"
for dir in "$mirror" "$own"; do
	echo "ref: refs/heads/main" >"$dir/HEAD"
	printf '[core]\nfsync = loose-object\nfsyncMethod = batch\n[maintenance]\nauto = false\n' >"$dir/config"
done
echo "$mirror/objects" >"$own/objects/info/alternates"
cd "$work"
in_task() { git --git-dir "$own" --work-tree "$work" "$@"; }
changes() { in_task ls-files -z --modified --others --exclude-standard; }
guards() { printf '%s:answer.txt\n' "$base" "$tree" | in_task cat-file --batch; }
agent() { echo prompt | OPENSWARM_ROLE=$1 OPENSWARM_ITERATION=1 ~/agent.sh; }
in_clean_checkout() {
	mkdir "$own/clean"
	GIT_INDEX_FILE=$own/clean.index git --git-dir "$own" --work-tree "$own/clean" read-tree --reset -u "$tree"
	(cd "$own/clean" && "$@")
	rm -rf "$own/clean" "$own/clean.index"
}

git -C "$checkout" status --porcelain=v2 --branch
git -C "$checkout" config --get-regexp '^core'
git --git-dir "$mirror" fetch "$checkout" "+HEAD:refs/fetched/commit"
base=$(git --git-dir "$mirror" rev-parse "refs/fetched/commit")
git --git-dir "$mirror" ls-tree -r -z "$base"
in_task read-tree --reset -u "$base"
changes; agent draft; changes
agent worker
changes >"$own/changed"
in_task update-index --add --remove -z --stdin <"$own/changed"
tree=$(in_task write-tree)
in_task diff-tree -r --name-only "$base" "$tree"
guards
changes
in_task diff-tree --patch "$base" "$tree"
in_clean_checkout agent reviewer
in_clean_checkout sh -ec '~/test.sh'
guards
git -C "$checkout" config --get-regexp '^core'
commit=$(in_task -c user.name=a -c user.email=a commit-tree -p "$base" -m "$2" "$tree")
in_task push --receive-pack 'git -c receive.autogc=false receive-pack' "$checkout" "$commit:refs/heads/$2"
changes; rm -rf "$work"
