package detect_test

import (
	"maps"
	"testing"
)

func TestPackageManagers(t *testing.T) {
	manager := func(declared string, others files, installed, setup, suite string) example {
		repository := files{"package.json": `{"packageManager": "` + declared +
			`", "scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}`}
		maps.Copy(repository, others)
		return example{files: repository, installed: installed, setups: []string{setup}, suites: []string{suite}}
	}
	const pnpmInstall = "install --frozen-lockfile --fetch-retries=1"
	pnpm := files{"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}
	runExamples(t, map[string]example{
		"npm": manager("", files{"package-lock.json": ""}, "",
			"npm: npm ci --no-audit --fetch-retries=1", "npm: npm test"),
		"npm without a lock file": manager("", nil, "",
			"npm: npm install --no-audit --no-package-lock --fetch-retries=1", "npm: npm test"),
		"pnpm": manager("pnpm@9.1.0", pnpm, "pnpm corepack", "pnpm: pnpm "+pnpmInstall, "pnpm: pnpm test"),
		"pnpm through Corepack": manager("pnpm@9.1.0+sha512.ab", pnpm, "corepack",
			"pnpm: mkdir -p node_modules/.bin && corepack enable --install-directory node_modules/.bin pnpm && "+
				"corepack pnpm "+pnpmInstall, "pnpm: corepack pnpm test"),
		"pnpm without Corepack": manager("pnpm@9.1.0", pnpm, "",
			"pnpm: npx -y pnpm@9.1.0 "+pnpmInstall, "pnpm: npx -y pnpm@9.1.0 test"),
		"pnpm by its lock file, when the field holds no version": manager("pnpm@9; echo", pnpm, "corepack",
			"pnpm: npx -y pnpm@8 "+pnpmInstall, "pnpm: npx -y pnpm@8 test"),
		"Yarn 1": manager("", files{"yarn.lock": ""}, "corepack",
			"yarn: npx -y yarn@1 install --frozen-lockfile", "yarn: npx -y yarn@1 test"),
		"Berry, which Yarn 1 refuses": manager("yarn@4.1.0", files{"yarn.lock": ""}, "yarn corepack",
			"yarn: corepack yarn install --immutable", "yarn: corepack yarn test"),
		"Berry in the repository": manager("yarn@4.1.0",
			files{"yarn.lock": "", ".yarnrc.yml": "yarnPath: y.cjs"}, "yarn",
			"yarn: yarn install --immutable", "yarn: yarn test"),
		"Bun": manager("", files{"bun.lock": ""}, "bun", "bun: bun install --frozen-lockfile", "bun: bun run test"),
		"Bun's own runner": {
			files:  files{"package.json": "{}", "bun.lockb": "", "a.test.ts": ""},
			setups: none, suites: []string{"bun: npx -y bun@1 test"},
		},
	})
}

func TestScripts(t *testing.T) {
	suites := func(scripts, ci string, want ...string) example {
		return example{
			files:  files{"package.json": `{"scripts": {` + scripts + `}}`, ".github/workflows/ci.yml": ci},
			suites: append(none, want...),
		}
	}
	checks := func(scripts string, want ...string) example {
		return example{files: files{"package.json": `{"scripts": {` + scripts + `}}`}, checks: append(none, want...)}
	}
	runExamples(t, map[string]example{
		"the placeholder": suites(`"test": "echo \"Error: no test specified\" && exit 1"`, ""),
		"watching": suites(`"test": "jest --watch", "test:ci": "jest --watch=false"`, "",
			"npm: npm run test:ci"),
		"a secret":   suites(`"test": "KEY=$NPM_TOKEN jest"`, ""),
		"publishing": suites(`"test": "jest", "posttest": "npm publish"`, ""),
		"a browser in one part": suites(`"test": "run-s test:*", "test:dom": "karma start", "test:lib": "mocha"`, "",
			"npm: npm run test:lib"),
		"further suites of CI": suites(
			`"test": "jest", "test:cli": "mocha", "test:cov": "jest --coverage",
			"test:all": "npm test", "test:old": "ava"`,
			"- run: npm run test:cli\n- run: npm run test:cov\n- run: npm run test:all\n# npm run test:old\n",
			"npm: npm test", "npm test:cli: npm run test:cli"),
		"pnpm's patterns": suites(`"test": "pnpm run \"/^test:.*/\"", "test:lib": "jest"`, "pnpm test:lib",
			"npm: npm test"),
		"an audit": suites(`"test": "npm run tests-only", "posttest": "npm audit", "tests-only": "tape"`, "",
			"npm: npm run tests-only"),
		"scripts that call each other": suites(`"test": "npm run a", "a": "jest || npm test"`, "", "npm: npm test"),
		"checks": checks(`"lint": "eslint .", "typecheck": "tsc", "format:check": "prettier --check ."`,
			"format: npm run format:check", "lint: npm run lint", "types: npm run typecheck"),
		"checks that rewrite or watch": checks(`"lint": "npm run x", "x": "eslint --fix .", "typecheck": "tsc -w"`),
		"Prettier": {
			files:      files{"package.json": `{"devDependencies": {"prettier": "3"}}`, ".prettierrc.json": ""},
			formatters: []string{`prettier: node_modules/.bin/prettier --write --ignore-unknown "$@"`},
		},
		"Prettier as a library": {
			files: files{"package.json": `{"dependencies": {"prettier": "3"}}`}, formatters: none,
		},
	})
}

func workspace(rootScripts string) files {
	return files{
		"package.json":      `{"workspaces": ["packages/*"], "scripts": {` + rootScripts + `}}`,
		"package-lock.json": "",
		"packages/core/package.json": `{"name": "core", "main": "index.js",
			"scripts": {"test": "vitest", "lint": "eslint .", "build": "tsc"}}`,
		"packages/core/index.js":     "",
		"packages/app/package.json":  `{"name": "app", "dependencies": {"core": "*"}, "scripts": {"test": "mocha"}}`,
		"packages/site/package.json": `{"name": "site", "dependencies": {"app": "*"}}`,
	}
}

func TestWorkspaces(t *testing.T) {
	const install = "npm: npm ci --no-audit --fetch-retries=1"
	unbuilt := func(rootScripts string) files {
		repository := workspace(rootScripts)
		delete(repository, "packages/core/index.js")
		return repository
	}
	runExamples(t, map[string]example{
		"a root that only delegates": {
			files: workspace(`"test": "npm test --workspaces", "build": "turbo run build"`), setups: []string{install},
			suites: []string{"npm (packages/core): npm test", "npm (packages/app): npm test"},
			checks: []string{"lint (packages/core): npm run lint"},
		},
		"a root whose runner finds the tests of a member": {
			files:  workspace(`"test": "vitest run", "lint": "eslint ."`),
			suites: []string{"npm: npm test", "npm (packages/app): npm test"}, checks: []string{"lint: npm run lint"},
		},
		"a root that tests and delegates": {
			files: workspace(`"test": "jest && turbo run test"`), suites: []string{"npm: npm test"},
		},
		"a root that delegates to a browser and a rewriting linter": {
			files: files{
				"package.json":     `{"workspaces": ["web"], "scripts": {"test": "turbo test", "lint": "turbo lint"}}`,
				"web/package.json": `{"scripts": {"test": "playwright test", "lint": "biome check --write"}}`,
			},
			suites: none, checks: none,
		},
		"a member that others need built": {
			files: unbuilt(""), setups: []string{install + " && (cd ./packages/core && npm run build)"},
		},
		"a root that builds": {files: unbuilt(`"build": "tsc -b"`), setups: []string{install + " && npm run build"}},
		"a package that CI builds first": {
			files: files{
				"package.json": `{"exports": {".": "./dist/a.mjs"}, "devDependencies": {"ava": "6"},
					"scripts": {"build": "tsc", "test": "ava"}}`,
				"package-lock.json": "", ".github/workflows/ci.yml": "- run: npm run build\n- run: npm test\n",
			},
			setups: []string{install + " && npm run build"},
		},
		"pnpm's list of members": {
			files: files{
				"package.json": "{}", "pnpm-workspace.yaml": "packages:\n  - 'libs/**'\n  - '!libs/alone'\n",
				"libs/a/b/package.json":   `{"scripts": {"test": "jest"}}`,
				"libs/alone/package.json": `{"scripts": {"test": "jest"}}`,
			},
			installed: "pnpm", suites: []string{"pnpm (libs/a/b): pnpm test", "npm (libs/alone): npm test"},
		},
	})
	const both = "npm (packages/app), npm (packages/core)"
	wantSuites(t, workspace("").steps(t, ""), map[string]string{
		"packages/core/index.js": both, "package-lock.json": both,
		"packages/app/a.js": "npm (packages/app)", "packages/site/a.js": "",
	})
}
