//go:build cgo

package registry_test

import "testing"

func TestTypeScriptSymbols(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{"shop.ts": `/** @deprecated use RATES */
export const RATE = <number>2;
export interface Item { price(): number }
export type Id = string;
export default abstract class Cart {
  /** @deprecated */
  @logged
  total(a?: number) {
    const local = () => 1;
    return a ?? (this.b && this.c ? 1 : 2);
  }
  clear = () => {};
}
export function add(a: string): void;
export function add(a) { for (const x of a) {} }
let later = async () => {};
describe("x", () => { const hidden = 1; });
`}, func(p *project) {
		p.expectSymbols("2+1 constant RATE 0 deprecated", "3+1 interface Item 0", "3+1 method Item.price 0",
			"4+1 type Id 0", "5+9 class Cart 0",
			"8+4 method Cart.total 4 deprecated", "12+1 method Cart.clear 1", "15+1 function add 2",
			"16+1 function later 1")
	})
}

func TestJavaScriptSymbols(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"view.js": `const fs = require("fs");
const Button = memo(() => <b>{a && b}</b>);
/** @deprecated */
exports.render = function () {};
module.exports = { mount() {}, "unmount": () => {} };
`})
	p.expectSymbols("2+1 function Button 2", "4+1 function render 1 deprecated", "5+1 function mount 1",
		"5+1 function unmount 1")
	if totals := p.totals(); totals.Unparsed != 0 || totals.GoOnly {
		t.Errorf("got %+v, want all of it parsed", totals)
	}
}

func TestTypeScriptRelativeImports(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{
		"src/main.ts": "import './util';\nimport type { A } from './a.js';\nimport b = " +
			"require('./b.cjs');\nawait import(`./lazy`);\nimport 'react';\n// import './unused'\n",
		"src/util/index.ts": "export * from './text';\nexport { x } from '../data.json';\n",
		"src/util/text.tsx": "import { y } from '.';\nimport './text.css?inline';\n",
		"src/util/text.css": "", "src/data.json": "{}", "src/a.ts": "", "src/a.js": "", "src/b.cts": "",
		"src/unused.ts": "", "src/react.ts": "",
		"src/lazy.js":      "const old = require('../old');\nconst shape = require('./shape.js');\n",
		"src/shape.d.ts":   "",
		"old/package.json": `{"main": "lib/start"}`,
		"old/lib/start.js": "",
	}, func(p *project) {
		p.expectImports(map[string]string{
			"src/main.ts":       "src/util/index.ts src/a.ts src/b.cts src/lazy.js",
			"src/util/index.ts": "src/util/text.tsx src/data.json",
			"src/util/text.tsx": "src/util/index.ts src/util/text.css",
			"src/lazy.js":       "old/lib/start.js src/shape.d.ts",
		})
	})
}

func TestTypeScriptConfigs(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{
		"tsconfig.base.json": `{
  // See https://example.com/*.
  "extends": "./tsconfig.base",
  "compilerOptions": { /* aliases */
    "paths": { "@lib/*": ["missing/*", "lib/*",], "@lib/deep/*": ["deep/*"], "@one": ["./lib/one.ts"], },
  },
} // end`,
		"lib/one.ts": "", "lib/two/index.ts": "", "lib/deep/three.ts": "", "deep/three.ts": "",
		"app/tsconfig.json": `{"extends": "../tsconfig.base"}`,
		"app/main.ts":       "import '@one'; import '@lib/two'; import '@lib/deep/three.js';",

		"based/tsconfig.json":  `{"extends": ["../tsconfig.base.json"], "compilerOptions": {"baseUrl": "src"}}`,
		"based/src/main.ts":    "import 'plain'; import '@lib/one';",
		"based/src/plain.ts":   "",
		"based/src/lib/one.ts": "",

		"vite/tsconfig.json":     `{"files": [], "references": [{"path": "./tsconfig.app.json"}]}`,
		"vite/tsconfig.app.json": `{"extends": "@acme/tsconfig/web.json"}`,
		"vite/src/main.ts":       "import '@/view';",
		"vite/src/view.tsx":      "",
		"tsconfig/package.json":  `{"name": "@acme/tsconfig"}`,
		"tsconfig/web.json":      `{"compilerOptions": {"paths": {"@/*": ["${configDir}/src/*"]}}}`,
	}, func(p *project) {
		p.expectImports(map[string]string{
			"app/main.ts":       "lib/one.ts lib/two/index.ts deep/three.ts",
			"based/src/main.ts": "based/src/plain.ts based/src/lib/one.ts",
			"vite/src/main.ts":  "vite/src/view.tsx",
		})
	})
}

func TestTypeScriptWorkspaces(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{
		"package.json":     `{"workspaces": ["packages/*", "web"]}`,
		"web/package.json": `{"name": "web", "main": false, "imports": {"#db": {"node": "./db.js"}}}`,
		"web/main.ts": "import '@acme/ui'; import '@acme/ui/icons/star'; import 'core'; import 'core/src/math'; " +
			"import '#db'; import '@acme/other';",
		"web/db.ts": "",
		"packages/ui/package.json": `{"name": "@acme/ui", "exports": {
			".": {"types": "./dist/ui.d.ts", "import": "./dist/esm/ui.mjs"}, "./icons/*": "./svg/*.tsx", "./private": null}}`,
		"packages/ui/src/ui.ts": "", "packages/ui/svg/star.tsx": "",
		"packages/core/package.json": `{"name": "core", "main": "dist/index.js"}`,
		"packages/core/src/index.ts": "", "packages/core/src/math.ts": "", "packages/core/dist/index.js": "",
	}, func(p *project) {
		p.expectImports(map[string]string{
			"web/main.ts": "packages/ui/src/ui.ts packages/ui/svg/star.tsx packages/core/src/index.ts " +
				"packages/core/src/math.ts web/db.ts",
		})
	})
}
