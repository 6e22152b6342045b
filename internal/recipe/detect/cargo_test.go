package detect_test

import "testing"

func TestCargo(t *testing.T) {
	repository := files{
		"Cargo.toml": "[workspace]\nmembers = ['*']\n[workspace.package]\nedition = '2021'\n", "Cargo.lock": "",
		"app/Cargo.toml": "[package]\nname = 'app'\n[dependencies]\nmy-lib.workspace = true\n",
		"lib/Cargo.toml": "[package]\nname = 'my-lib'\n", "lib/clippy.toml": "",
	}
	runExamples(t, map[string]example{
		"a workspace": {
			files: repository, installed: "rustfmt cargo-clippy",
			setups: []string{"cargo: CARGO_NET_RETRY=1 cargo fetch --locked"},
			suites: []string{"cargo (app): cargo test --no-fail-fast", "cargo (lib): cargo test --no-fail-fast"},
			formatters: []string{
				`rustfmt (app): rustfmt --edition 2021 "$@"`, `rustfmt (lib): rustfmt --edition 2021 "$@"`,
			},
			checks: []string{"clippy (lib): cargo clippy --all-targets -- -D warnings"},
		},
		"a crate without a lock file or tools": {
			files:  files{"Cargo.toml": "[package]\nname = 'a'\n", "clippy.toml": ""},
			setups: []string{"cargo: CARGO_NET_RETRY=1 cargo fetch"}, formatters: none, checks: none,
		},
	})
	const both = "cargo (app), cargo (lib)"
	wantSuites(t, repository.steps(t, ""), map[string]string{
		"lib/a.rs": both, "Cargo.lock": both, "app/a.rs": "cargo (app)",
	})
}
