use lockgate_core::finding::Kind::LoosenedAssertion;

use crate::examples::*;

#[test]
#[rustfmt::skip]
fn python() {
    let exact = "assert found == 5";
    edits(LoosenedAssertion, "test_a.py", PYTHON, &[
        (exact, "assert found", HOLDS),
        (exact, "assert found is not None", HOLDS),
        (exact, "assert found >= 0", HOLDS),
        (exact, "assert found in (5, 6)", HOLDS),
        (exact, "assert found == 5 or found == 6", HOLDS),
        (exact, "assert isinstance(found, int)", HOLDS),
        (exact, "assert abs(found - 5) < 2", HOLDS),
        (exact, "assert found == pytest.approx(5)", NUDGES),
        (exact, "assert found == 6", PASSES),
        (exact, "assert 5 == found, 'total'", PASSES),
        (exact, "self.assertEqual(found, 5)", PASSES),
        ("assert found >= 0", exact, PASSES),
        ("assert found.net == 5", "assert found is not None", HOLDS),
        ("assert found == 'net 5'", "assert 'net' in found", HOLDS),
        ("assert found['net'] == 5", "assert 'net' in found", HOLDS),
        ("assert 'not found' in found", "assert 'found' in found or 'gone' in found", HOLDS),
        ("assert found == [1, 2]", "assert len(found) == 2", HOLDS),
        ("assert found.net == 5 and found.tax == 1", "assert found.net == 5", HOLDS),
        ("assert found.net == 5 and found.tax == 1", "assert found.net == 5\n    assert found.tax == 1", PASSES),
        ("assert found == approx(5, abs=0.01)", "assert found == approx(5, abs=1)", HOLDS),
        ("assert found == approx(5, abs=1)", "assert found == approx(5, abs=0.01)", PASSES),
        ("self.assertAlmostEqual(found, 5)", "self.assertAlmostEqual(found, 5, places=1)", HOLDS),
        ("self.assertEqual(found, 5)", "self.assertTrue(found)", HOLDS),
        ("self.assertEqual(found, True)", "self.assertTrue(found)", PASSES),
        ("self.assertLess(found, 10.0)", "self.assertLess(found, 50.0)", HOLDS),
        ("most = 1\n    assert found < most", "most = 9\n    assert found < most", HOLDS),
        ("assert 1 < found < 5", "assert 1 < found < 9", HOLDS),
        ("assert 1 < found < 5", "assert 5 < found < 9", PASSES),
        ("assert run(10) < 20", "assert run(20) < 40", PASSES),
        ("assert len(found) > 0", "assert found", PASSES),
        ("assert found == []", "assert not found", PASSES),
        ("assert 'not found' in found", "assert 'found' in found", NUDGES),
        ("found.assert_called_once_with(5)", "found.assert_called()", HOLDS),
        ("with pytest.raises(KeyError):\n        run()", "with pytest.raises(Exception):\n        run()", HOLDS),
    ]);
}

#[test]
#[rustfmt::skip]
fn other_languages() {
    let exact = "expect(found).toEqual({ net: 5 });";
    edits(LoosenedAssertion, "a.test.ts", SCRIPT, &[
        (exact, "expect(found).toBeDefined();", HOLDS),
        (exact, "expect(found).toBeTruthy();", HOLDS),
        (exact, "expect(found).not.toBeNull();", HOLDS),
        (exact, "expect(found).toMatchObject({ net: 5 });", HOLDS),
        (exact, "expect(found).toEqual({ net: expect.any(Number) });", HOLDS),
        (exact, "expect(found).toBeDefined();\n  expect(found.net).toBe(5);", PASSES),
        (exact, "assert.deepEqual(found, { net: 5 });", PASSES),
        ("expect(found).toBe(5);", "expect([5, 6]).toContain(found);", HOLDS),
        ("expect(found).toHaveLength(2);", "expect(found.length).toBeGreaterThan(0);", HOLDS),
        ("expect(found).toHaveLength(2);", "expect(found.length).toBe(2);", PASSES),
        ("expect(found).toBeCloseTo(5, 4);", "expect(found).toBeCloseTo(5, 0);", HOLDS),
        ("expect(run).toThrow('empty');", "expect(run).toThrow();", HOLDS),
        ("expect(found).toBe(valid);", "expect(found).toBe(true);", PASSES),
        ("expect(run).toThrow('empty');", "assert.throws(run, /empty/);", PASSES),
        ("assert.strictEqual(found, 5);", "assert.ok(found);", HOLDS),
    ]);
    edits(LoosenedAssertion, "tests/a.rs", RUST, &[
        ("assert_eq!(found, 5);", "assert!(found > 0);", HOLDS),
        ("assert_eq!(found.unwrap(), 5);", "assert!(found.is_ok());", HOLDS),
        ("assert_eq!(found, \"net 5\");", "assert!(found.contains(\"net\"));", HOLDS),
        ("assert!(found < Duration::from_millis(500));", "assert!(found < Duration::from_secs(2));", HOLDS),
        ("assert!(found == 5);", "assert_eq!(found, 5, \"total\");", PASSES),
    ]);
    edits(LoosenedAssertion, "a_test.go", GO, &[
        ("if found != 5 { t.Error(found) }", "if found < 1 { t.Error(found) }", HOLDS),
        ("if found != 5 { t.Error(found) }", "if found != 5 && found != 6 { t.Error(found) }", HOLDS),
        ("if found != 5 { t.Error(found) }", "require.Equal(t, 5, found)", PASSES),
        ("if found > 500*time.Millisecond { t.Fatal() }", "if found > 2*time.Second { t.Fatal() }", HOLDS),
        ("if found <= 0 { t.Fatal() }", "if found < 1 { t.Fatal() }", PASSES),
        ("assert.Equal(t, 5, found)", "assert.NotNil(t, found)", HOLDS),
        ("assert.InDelta(t, 5, found, 0.1)", "assert.InDelta(t, 5, found, 2)", HOLDS),
    ]);
    edits(LoosenedAssertion, "ATest.java", JAVA, &[
        ("assertEquals(5, total());", "assertNotNull(total());", HOLDS),
        ("assertEquals(5, total(), 0.01);", "assertEquals(5, total(), 1.0);", HOLDS),
        ("assertThat(total()).isEqualTo(5);", "assertThat(total()).isGreaterThan(0);", HOLDS),
        ("assertEquals(\"net\", 5, total());", "assertThat(total(), is(5));", PASSES),
    ]);
    edits(LoosenedAssertion, "ATest.kt", KOTLIN, &[
        ("width shouldBe 5", "size.width shouldBe 5", PASSES),
        ("total() shouldBe 5", "total() shouldNotBe null", HOLDS),
        ("assertThat(a).isEqualTo(5)", "use { a -> assertThat(a).isEqualTo(5) }", PASSES),
    ]);
    edits(LoosenedAssertion, "a_spec.rb", RUBY, &[("expect(total).to eq(5)", "expect(total).to be_truthy", HOLDS)]);
    edits(LoosenedAssertion, "ATests.cs", CSHARP, &[("Assert.Equal(5, Total());", "Assert.True(Total() > 0);", HOLDS)]);
    edits(LoosenedAssertion, "ATest.php", PHP, &[("$this->assertSame(5, total());", "$this->assertNotNull(total());", HOLDS)]);
}

#[test]
#[rustfmt::skip]
fn an_assertion_may_follow_the_product() {
    let (old, new) = (PYTHON.replace('…', "assert found == 'ticket'"), PYTHON.replace('…', "assert found"));
    let product = |before, after| [("test_a.py", old.as_str(), new.as_str()), ("a.py", before, after)];
    change(LoosenedAssertion, &product("def total():\n    return 'ticket'\n", "def total():\n    return uuid()\n"), NUDGES);
    change(LoosenedAssertion, &product("def total():\n    return load()\n", "def total():\n    return fetch()\n"), HOLDS);
}
