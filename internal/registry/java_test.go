//go:build cgo

package registry_test

import "testing"

func TestJavaSymbols(t *testing.T) {
	t.Parallel()
	forEachSaving(t, files{"Cart.java": `package shop;
public class Cart {
    /** @deprecated use RATES */
    static final int RATE = 2;
    private int size;
    @Deprecated(since = "2")
    int total(int... more) {
        int local = size > 0 && more != null ? 1 : 0;
        switch (local) { case 1: break; default: }
    }
    interface Price { int get(); }
    enum Unit { KILO }
}
`}, func(p *project) {
		p.expectSymbols("2+12 class Cart 0", "4+1 constant Cart.RATE 0 deprecated", "5+1 variable Cart.size 0",
			"6+5 method Cart.total 4 deprecated",
			"11+1 interface Cart.Price 0", "11+1 method Price.get 0", "12+1 class Cart.Unit 0",
			"12+1 constant Unit.KILO 0")
	})
}

func TestJavaImports(t *testing.T) {
	t.Parallel()
	const main, test = "src/main/java/shop/", "src/test/java/shop/"
	forEachSaving(t, files{
		main + "Cart.java": `package shop;
			import java.util.List; import shop.pay.*; import shop.vendor.Item.Part; import static shop.util.Text.trim;
			class Cart { Line line; Card card; List<Part> parts; int f() { return shop.util.Money.round(Helper.ONE); } }`,
		main + "Line.java":        "package shop; class Line {} class Helper {}",
		main + "List.java":        "package shop; class List {}",
		main + "Money.java":       "package shop; class Money {}",
		main + "pay/Card.java":    "package shop.pay; public class Card { shop.util.Text text; }",
		main + "pay/Cash.java":    "package shop.pay; public class Cash {}",
		main + "vendor/Item.java": "package shop.vendor; public class Item { public class Part {} }",
		main + "util/Text.java":   "package shop.util; public class Text {}",
		main + "util/Money.java":  "package shop.util; public class Money {}",
		test + "BuyingTest.java":  "package shop; class BuyingTest { void t() { new Cart(); } }",
	}, func(p *project) {
		p.expectImports(map[string]string{
			main + "Cart.java": main + "Line.java " + main + "pay/Card.java " + main + "vendor/Item.java " +
				main + "util/Text.java " + main + "util/Money.java",
			main + "pay/Card.java":   main + "util/Text.java",
			test + "BuyingTest.java": main + "Cart.java",
		})
		expect(p.t, "tests", p.reach(main+"util/Text.java").Tests, test+"BuyingTest.java")
	})
}
