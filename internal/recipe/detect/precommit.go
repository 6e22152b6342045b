package detect

const preCommitConfig = ".pre-commit-config.yaml"

// detectPreCommit runs the hooks in a copy of the checkout, since many of them rewrite the files that they fault.
func (d *detector) detectPreCommit() {
	const inCopy = `copy=$(mktemp -d) && trap 'rm -rf "$copy"' EXIT && cp -a . "$copy" && cd "$copy" && `
	if d.has(".", preCommitConfig) && d.installed("pre-commit") {
		p := project{dir: ".", basis: preCommitConfig}
		d.addCheck(p, "pre-commit", inCopy+"pre-commit run --all-files --show-diff-on-failure")
	}
}
