//go:build cgo

package registry_test

import "testing"

func TestRustSymbols(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{"lib.rs": `pub const RATE: u8 = 2;
#[deprecated(since = "1")]
/// A cart.
pub struct Cart<T>(T);
pub trait Price { fn price(&self); }
impl<T> Price for Cart<T> {
    #[allow(deprecated)]
    fn price(&self) {
        match self.0 { 1 => {}, 2 if a || b => {}, _ => {} }
    }
}
macro_rules! cart { () => {} }
mod inner { static HITS: u8 = 0; fn free() {} }
`}, func(p *project) {
		p.expectSymbols("1+1 constant RATE 0", "4+1 type Cart 0 deprecated", "5+1 interface Price 0",
			"5+1 method Price.price 0",
			"8+3 method Cart.price 4", "12+1 macro cart 0", "13+1 variable HITS 0", "13+1 function free 1")
	})
}

func TestRustImports(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{
		"Cargo.toml": "[package]\nname = \"my-shop\"\nversion.workspace = true\n",
		"src/lib.rs": "pub mod cart;\npub mod pay;\n#[path = \"odd/place.rs\"]\nmod moved;\nmod outer { mod " +
			"nested; }\ncfg_net! { mod net; }\n",
		"src/cart.rs": "mod line;\nuse crate::{pay::{self, card::Card as C}, moved::*};\nuse std::net;\n",
		"src/cart/line.rs": "use super::Cart;\nfn f() { money::round(); }\n#[cfg(test)]\nmod tests { use super::*; " +
			"#[test] fn t() { assert!(crate::net::up()); } }\n",
		"src/pay/mod.rs":   "pub mod card;\npub use self::card::Card;\n",
		"src/pay/card.rs":  "fn f(_: super::super::outer::nested::T) {}\n",
		"src/odd/place.rs": "", "src/outer/nested.rs": "", "src/net.rs": "", "src/stray.rs": "",
		"src/main.rs":       "use my_shop::cart::Cart;\n",
		"tests/checkout.rs": "mod common;\nuse my_shop::pay;\n", "tests/common/mod.rs": "",
		"money/Cargo.toml": "[package]\nname = \"acme-money\"\n[lib]\nname = \"money\"\npath = \"money.rs\"\n",
		"money/money.rs":   "mod round;\n", "money/round.rs": "",
	}, func(p *project) {
		p.expectImports(map[string]string{
			"src/lib.rs":        "src/cart.rs src/pay/mod.rs src/odd/place.rs src/outer/nested.rs src/net.rs",
			"src/cart.rs":       "src/cart/line.rs src/pay/mod.rs src/pay/card.rs src/odd/place.rs",
			"src/cart/line.rs":  "src/cart.rs money/round.rs src/net.rs",
			"src/pay/mod.rs":    "src/pay/card.rs",
			"src/pay/card.rs":   "src/outer/nested.rs",
			"src/main.rs":       "src/cart.rs",
			"tests/checkout.rs": "tests/common/mod.rs src/pay/mod.rs",
			"money/money.rs":    "money/round.rs",
		})
		expect(p.t, "tests, those among the code too", p.reach("src/cart/line.rs").Tests, "src/cart/line.rs")
	})
}
