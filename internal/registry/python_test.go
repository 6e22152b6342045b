//go:build cgo

package registry_test

import "testing"

func TestPythonSymbols(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{"shop.py": `RATE = 2
__all__ = []

@typing_extensions.deprecated("use Basket")
class Cart:
    size: int = 0

    @mark("deprecated")
    async def total(self):
        def inner(): pass
        if self.a and self.b:
            return [x for x in self.c if x]
        elif self.d:
            warnings.warn("only sometimes", DeprecationWarning)

try:
    def old():
        warnings.warn("use new", DeprecationWarning)
except E:
    def older():
        """Does it.

        .. deprecated:: 1.2
        """

if __name__ == "__main__":
    args = 1
`}, func(p *project) {
		p.expectSymbols("1+1 constant RATE 0", "5+10 class Cart 0 deprecated", "6+1 variable Cart.size 0",
			"9+6 method Cart.total 6",
			"17+2 function old 1 deprecated", "20+5 function older 1 deprecated")
	})
}

func TestPythonImports(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{
		"pyproject.toml":           "",
		"src/shop/__init__.py":     "from .cart import Cart\nVERSION = 1\n",
		"src/shop/cart.py":         "import json\nfrom . import tax\nfrom .pay.card import *\n",
		"src/shop/json.py":         "",
		"src/shop/tax.py":          "def rate():\n    from shop import VERSION\n",
		"src/shop/pay/__init__.py": "",
		"src/shop/pay/card.py": "from .. import (\n    tax as t,  # why\n    VERSION,\n)\nfrom ..... " +
			"import nowhere\n",
		"src/shop/loose/plugin.py":  "import os, shop.pay.card as card\n",
		"tests/conftest.py":         "from shop.loose import plugin\n",
		"tests/unit/test_basket.py": "from shop import cart\nimport helpers\nimport acme.log\n",
		"tests/unit/helpers.py":     "'''import shop'''\n",
		"libs/log/setup.py":         "",
		"libs/log/acme/log.py":      "",
	}, func(p *project) {
		p.expectImports(map[string]string{
			"src/shop/__init__.py":     "src/shop/cart.py",
			"src/shop/cart.py":         "src/shop/tax.py src/shop/pay/card.py",
			"src/shop/tax.py":          "src/shop/__init__.py",
			"src/shop/pay/card.py":     "src/shop/tax.py src/shop/__init__.py",
			"src/shop/loose/plugin.py": "src/shop/pay/card.py",
			"tests/conftest.py":        "src/shop/loose/plugin.py",
			"tests/unit/test_basket.py": "src/shop/cart.py tests/unit/helpers.py tests/conftest.py " +
				"libs/log/acme/log.py",
		})
	})
}
