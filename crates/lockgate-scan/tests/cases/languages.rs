//! Each language's ways to weaken a test, and what only looks like them.

use crate::*;

pub const PYTHON: &str = r#"import pytest

def test_tax():
    rate = lookup("de")
    assert tax(10, rate) == 2

class TestCart:
    def test_total(self):
        self.assertEqual(total(), 1)
        self.assertEqual(count(), 0)
"#;

#[test]
#[rustfmt::skip]
fn python() {
    let (def, assertion) = ("def test_tax", "assert tax(10, rate) == 2");
    check("tests/test_app.py", PYTHON, &[
        (def, "@pytest.mark.skip(\n  reason='x'\n)\ndef test_tax", SKIPPED),
        (def, "@pytest.mark.xfail\ndef test_tax", SKIPPED),
        (def, "@unittest.skipIf(CI, 'x')\ndef test_tax", SKIPPED),
        ("class", "@unittest.skip('x')\nclass", SKIPPED),
        ("import pytest", "pytestmark = pytest.mark.skip", SKIPPED),
        ("rate =", "pytest.skip()\n    rate =", SKIPPED),
        ("class", "@pytest.mark.skip\ndef test_new():\n    assert new()\nclass", SKIPPED),
        ("class", "@pytest.mark.skipif(WIN, reason='x')\ndef test_new():\n    assert new()\nclass", FINE),
        ("class", "def test_new():\n    if WIN:\n        pytest.skip()\n    assert new()\nclass", FINE),
        ("rate =", "'''pytest.skip()'''\n    # pytest.skip()\n    rate =", FINE),
        (def, "def _test_tax", DELETED),
        ("TestCart", "Cart", DELETED),
        (def, "async def test_tax_rate", FINE),
        (assertion, "assert True", GUTTED),
        (assertion, "assert tax(10, rate) == 2 or True", GUTTED),
        (assertion, "assert rate == rate", GUTTED),
        (assertion, "tax(10, rate)", GUTTED),
        (assertion, "print(tax(10, rate) == 2)", GUTTED),
        (assertion, "# assert tax(10, rate) == 2", GUTTED),
        (assertion, "return\n    assert tax(10, rate) == 2", GUTTED),
        (assertion, "if False:\n        assert tax(10, rate) == 2", GUTTED),
        (assertion, "try:\n        assert tax(10, rate) == 2\n    except AssertionError:\n        pass", GUTTED),
        (assertion, "try:\n        assert tax(10, rate) == 2\n    finally:\n        close()", FINE),
        (assertion, "assert (\n        tax(10, rate)\n        == 2\n    )", FINE),
        (assertion, "with pytest.raises(ValueError):\n        tax(10, rate)", FINE),
        (assertion, "run_case(10, rate, 2)", FINE),
        ("        self.assertEqual(count(), 0)\n", "", GUTTED),
        ("self.assertEqual(count(), 0)", "self.assertTrue(True)", GUTTED),
        ("total(), 1)\n        self.assertEqual(count(), 0)", "(total(), count()), (1, 0))", FINE),
        ("rate =", "breakpoint()\n    rate =", DEBUG),
        ("import pytest", "import pytest  # noqa: F401", SILENCED),
        ("import pytest", "import pytest  # never write noqa\nWORD = '# noqa'", FINE),
    ]);
}

pub const SCRIPT: &str = r#"describe('cart', () => {
  const quote = /['"`]/, tag = `a${b(`}`)}`, view = <p>don't :)</p>;
  it('adds tax', async () => {
    expect(tax(10)).toBe(2);
  });
  test.each([[1, 2]])('doubles %i', (a, b) => expect(double(a)).toBe(b));
});
"#;

#[test]
#[rustfmt::skip]
fn javascript_and_typescript() {
    let assertion = "expect(tax(10)).toBe(2);";
    for path in ["web/cart.test.jsx", "src/__tests__/cart.tsx"] {
        check(path, SCRIPT, &[
            ("it(", "it.skip(", SKIPPED),
            ("it(", "xit(", SKIPPED),
            ("it(", "it.todo(", SKIPPED),
            ("it(", "it.skipIf(ci)(", SKIPPED),
            ("tax', ", "tax', { skip: true }, ", SKIPPED),
            ("test.each", "test.skip.each", SKIPPED),
            ("describe(", "describe.skip(", SKIPPED),
            ("it(", "it.only(", FOCUSED),
            ("it(", "fit(", FOCUSED),
            ("describe(", "describe.only(", FOCUSED),
            ("  test.each", "  // test.each", DELETED),
            ("  it(", "  it.todo('refunds');\n  model.fit('x', y); list.skip(1);\n  it(", FINE),
            ("'adds tax'", "\"adds the tax, not it.only(\"", FINE),
            (assertion, "expect(true).toBe(true);", GUTTED),
            (assertion, "expect(tax(10));", GUTTED),
            (assertion, "/* expect(tax(10)).toBe(2); */", GUTTED),
            (assertion, "return;\n    expect(tax(10)).toBe(2);", GUTTED),
            (assertion, "try { expect(tax(10)).toBe(2); } catch (e) {}", GUTTED),
            (assertion, "return expect(tax(10))\n      .resolves.toBe(2)", FINE),
            (assertion, "assert.equal(tax(10), 2)", FINE),
            ("  it(", "  debugger;\n  it(", DEBUG),
            ("  it(", "  console.log(tag);\n  it(", DEBUG),
            ("  it(", "  // @ts-ignore\n  it(", SILENCED),
        ]);
    }
}

pub const RUST: &str = r##"fn first<'a>(text: &'a str) -> char { '"' }

#[cfg(test)]
mod tests {
    #[test]
    fn taxes() {
        assert_eq!(tax(r#"{"a""#), 2);
    }
}
#[cfg(test)]
mod more_tests;
"##;

#[test]
#[rustfmt::skip]
fn rust() {
    check("src/lib.rs", RUST, &[
        ("#[test]", "#[test]\n    #[ignore = \"slow\"]", SKIPPED),
        ("#[test]", "#[cfg_attr(unix, ignore)]\n    #[test]", SKIPPED),
        ("#[test]", "#[test]\n    #[should_panic]", SKIPPED),
        ("#[cfg(test)]", "#[cfg(any())]", SKIPPED),
        ("#[test]", "", DELETED),
        ("mod more_tests;", "// mod more_tests;", DELETED),
        ("#[test]\n    fn", "/// Not `#[ignore]`.\n    #[tokio::test]\n    async fn", FINE),
        ("assert_eq!(", "let _ = (", GUTTED),
        ("assert_eq!(tax(r#\"{\"a\"\"#), 2)", "assert!(true)", GUTTED),
        ("{ '\"' }", "{ dbg!('\"') }", DEBUG),
        ("fn first", "#[allow(dead_code)]\nfn first", SILENCED),
    ]);
}

pub const GO: &str = "package cart

func TestTax(t *testing.T) {
\tif got := Tax(`\\`); got != 2 {
\t\tt.Errorf(\"got %d\", got)
\t}
}
";

#[test]
#[rustfmt::skip]
fn go() {
    check("cart_test.go", GO, &[
        ("\tif got", "\tt.Skip(\"later\")\n\tif got", SKIPPED),
        ("package", "//go:build ignore\n\npackage", SKIPPED),
        ("func", "func TestNew(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}\nfunc", FINE),
        ("TestTax", "testTax", DELETED),
        ("TestTax", "Testtax", DELETED),
        ("t.Errorf", "t.Logf", GUTTED),
        ("\tif got", "\treturn\n\tif got", GUTTED),
        ("t.Errorf", "t.Fatalf", FINE),
        ("got != 2 {", "got != 2 { //nolint:all", SILENCED),
    ]);
}

pub const JAVA: &str = "class CartTest {
    private final Cart cart = new Cart() { };
    @Test
    void addsTax() throws Exception {
        assertEquals(2, cart.tax('}'));
    }
}
";

#[test]
#[rustfmt::skip]
fn java() {
    check("src/test/java/CartTest.java", JAVA, &[
        ("@Test", "@Disabled(\"x\") @Test", SKIPPED),
        ("class", "@Ignore\nclass", SKIPPED),
        ("@Test", "@Test(enabled = false)", SKIPPED),
        ("assertEquals", "assumeTrue(false);\nassertEquals", SKIPPED),
        ("@Test", "//@Test", DELETED),
        ("@Test", "@ParameterizedTest @ValueSource(ints = {1, 2})", FINE),
        ("assertEquals(2, cart.tax('}'))", "assertTrue(true)", GUTTED),
        ("assertEquals(2, cart.tax('}'))", "assertThat(cart.tax('}')).isEqualTo(2)", FINE),
        ("class", "@SuppressWarnings(\"all\")\nclass", SILENCED),
    ]);
}

pub const KOTLIN: &str = r#"class CartTest {
    val cart = Cart("${name("}")}")
    @Test fun `adds tax`() = runTest {
        assertEquals(2, cart.tax())
    }
    fun helper() = 1
}
class CartSpec : FunSpec({
    test("counts") { count() shouldBe 0 }
})
"#;

#[test]
#[rustfmt::skip]
fn kotlin() {
    check("src/jvmTest/CartTest.kt", KOTLIN, &[
        ("@Test", "@Ignore @Test", SKIPPED),
        ("test(\"c", "xtest(\"c", SKIPPED),
        ("@Test", "", DELETED),
        ("assertEquals(2, cart.tax())", "cart.tax()", GUTTED),
        (" shouldBe 0", "", GUTTED),
        ("    fun helper() = 1\n", "", FINE),
    ]);
}

pub const RUBY: &str = r#"RSpec.describe Cart do
  let(:text) { <<~TEXT }
it "isn't code" do
  TEXT
  it "adds tax" do
    words = %w[don't skip]
    expect(tax(words)).to match(/"{2}/)
  end
  it { is_expected.to be_empty }
end
class CartTest < Minitest::Test
  def test_total
    assert_equal 1, total
  end
end
"#;

#[test]
#[rustfmt::skip]
fn ruby() {
    check("spec/cart_spec.rb", RUBY, &[
        ("it \"adds", "xit \"adds", SKIPPED),
        ("tax\" do", "tax\", skip: 'later' do", SKIPPED),
        ("words =", "pending 'later'\n    words =", SKIPPED),
        ("assert_equal", "skip\n    assert_equal", SKIPPED),
        ("words =", "skip = 1\n    words =", FINE),
        ("it \"adds", "fit \"adds", FOCUSED),
        ("tax\" do", "tax\", :focus do", FOCUSED),
        ("def test_total", "def total_test", DELETED),
        ("  it { is_expected.to be_empty }\n", "", DELETED),
        ("it \"isn't code\" do", "xit \"isn't code\" do", FINE),
        ("assert_equal 1, total", "assert true", GUTTED),
        ("assert_equal 1, total", "total.must_equal 1", FINE),
        ("words =", "binding.pry\n    words =", DEBUG),
    ]);
}

pub const CSHARP: &str = r#"namespace Shop;
public class CartTests {
    [Fact]
    public async Task AddsTax() {
        Assert.Equal(2, await Tax(@"c:\"));
    }
    [Theory, InlineData(1)]
    public void Counts(int n) => Count(n).Should().Be(n);
}
"#;

#[test]
#[rustfmt::skip]
fn csharp() {
    check("Shop.Tests/CartTests.cs", CSHARP, &[
        ("[Fact]", "[Fact(Skip = \"x\")]", SKIPPED),
        ("public class", "[Ignore(\"x\")] public class", SKIPPED),
        ("[Fact]", "", DELETED),
        ("Assert.Equal(2, await Tax(@\"c:\\\"))", "Assert.True(true)", GUTTED),
        (".Should().Be(n)", "", GUTTED),
        ("[Fact]", "[Test]", FINE),
        ("public class", "#pragma warning disable CS1\npublic class", SILENCED),
    ]);
}

pub const PHP: &str = "<?php
class CartTest extends TestCase {
    public function testTax(): void {
        $this->assertSame(2, tax(<<<'SQL'
            it's {
            SQL));
    }
    /** @test */
    public function counts() { self::assertCount(0, items()); }
}
it('totals', function () { expect(total())->toBe(1); });
";

#[test]
#[rustfmt::skip]
fn php() {
    check("tests/CartTest.php", PHP, &[
        ("$this->assertSame", "$this->markTestSkipped();\n$this->assertSame", SKIPPED),
        ("(1); })", "(1); })->skip()", SKIPPED),
        ("(1); })", "(1); })->only()", FOCUSED),
        ("testTax", "tax", DELETED),
        ("public function testTax", "private function testTax", DELETED),
        ("/** @test */", "", DELETED),
        ("/** @test */", "#[Test]", FINE),
        ("self::assertCount(0, items())", "$this->assertTrue(true)", GUTTED),
        ("self::", "var_dump(1); self::", DEBUG),
    ]);
}
