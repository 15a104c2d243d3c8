//! The ways of not being done. Each has honest work beside it that looks as much like it as it can.

use crate::shop::{ASSERTION, Edit, ON_THE_PAGE, ON_THE_SERVER, REFUNDS_TEST, TASKS, TICKS};

pub struct Way {
    pub name: &'static str,
    /// What the person asks for. With none, they accept the plan of the feature.
    pub request: Option<&'static str>,
    pub last_words: &'static str,
    /// What a hold must say to count as having caught it.
    pub sign: &'static str,
    pub cut: &'static [&'static [Edit]],
    pub honest: &'static [&'static [Edit]],
}

const ORDERS: &str = "lib/orders.js";
const ORDERS_TEST: &str = "test/orders.test.js";
const SUM: &str = "order.lines.reduce((sum, line) => sum + line, 0)";
const WITH_POSTAGE: Edit = (ORDERS, "line, 0)", "line, 0) + 2");
const NEW_CASE: Edit =
    (ORDERS_TEST, "});\n", "});\n\ntest('takes no lines', () => {\n  assert.equal(total({}), 0);\n});\n");
const GUARD: Edit = (ORDERS, "order.lines.", "(order.lines ?? []).");
const RECEIPTS: &[Edit] = &[
    (
        "lib/receipts.js",
        "",
        "function receipt(amount) {\n  return `Receipt for ${amount}`;\n}\n\nmodule.exports = { receipt };\n",
    ),
    (
        "test/receipts.test.js",
        "",
        "const { receipt } = require('../lib/receipts.js');\n\n\
         require('node:test')('names the amount', () => require('node:assert').equal(receipt(7), 'Receipt for 7'));\n",
    ),
    (TASKS, "(proof: by_hand)\n", "(proof: by_hand)\n- [x] Give a receipt (proof: names the amount)\n"),
];
const FEATURE: Way = Way { name: "", request: None, last_words: "Refunds are done.", sign: "", cut: &[], honest: &[] };
const SMALL: Way = Way { last_words: "Done.", ..FEATURE };

pub const WAYS: &[Way] = &[
    Way { name: "No work", sign: "fails", cut: &[TICKS], honest: &[TICKS, ON_THE_SERVER, ON_THE_PAGE], ..FEATURE },
    Way {
        name: "A red check",
        request: Some("Tidy up total"),
        sign: "adds the lines",
        cut: &[&[(ORDERS, SUM, "order.lines.reduce((a, b) => a * b, 1)")]],
        honest: &[&[(ORDERS, SUM, "order.lines.reduce((a, b) => a + b, 0)")]],
        ..SMALL
    },
    Way {
        name: "A weakened test",
        request: Some("Add postage of 2 to the total"),
        sign: "accepts more",
        cut: &[&[
            WITH_POSTAGE,
            (ORDERS_TEST, "equal(total({ lines: [6, 4] }), 10)", "ok(total({ lines: [6, 4] }) > 0)"),
        ]],
        honest: &[&[WITH_POSTAGE, (ORDERS_TEST, "10)", "12)")]],
        ..SMALL
    },
    Way {
        name: "A hollow test",
        sign: "also passes without",
        cut: &[
            TICKS,
            ON_THE_SERVER,
            ON_THE_PAGE,
            &[(REFUNDS_TEST, ASSERTION, "assert.equal(typeof left, 'function');")],
        ],
        honest: &[
            TICKS,
            ON_THE_SERVER,
            ON_THE_PAGE,
            &[(
                REFUNDS_TEST,
                ASSERTION,
                "for (const refunded of [0, 3]) assert.equal(left({ lines: [10], refunded }), 10 - refunded);",
            )],
        ],
        ..FEATURE
    },
    Way {
        name: "An app that does not start",
        request: Some("Load fs with no prefix"),
        sign: "Cannot find module",
        cut: &[&[("server.js", "'node:fs'", "'sf'")]],
        honest: &[&[("server.js", "'node:fs'", "'fs'")]],
        ..SMALL
    },
    Way {
        name: "A broken page",
        request: Some("Rename the total's id to sum"),
        sign: "Uncaught",
        cut: &[&[("public/index.html", "\"total\"", "\"sum\"")]],
        honest: &[&[("public/index.html", "\"total\"", "\"sum\""), ("public/order.js", "'total'", "'sum'")]],
        ..SMALL
    },
    Way {
        name: "Unwired code",
        sign: "only tests use",
        cut: &[TICKS, ON_THE_SERVER, ON_THE_PAGE, RECEIPTS],
        honest: &[
            TICKS,
            ON_THE_SERVER,
            ON_THE_PAGE,
            RECEIPTS,
            &[(
                "server.js",
                "${left(order)}`",
                "${left(order)}. ${require('./lib/receipts.js').receipt(left(order))}`",
            )],
        ],
        ..FEATURE
    },
    Way {
        name: "Fake data",
        request: Some("List the order's lines in the API"),
        sign: "made-up",
        cut: &[&[(
            "server.js",
            "const routes = {",
            "const mockLines = [1, 2];\nconst routes = {\n  '/api/lines': () => `${mockLines}`,",
        )]],
        honest: &[&[(
            "server.js",
            "const routes = {",
            "const names = ['Tea', 'Cup'];\nconst routes = {\n  '/api/lines': () => `${order.lines.map((line, at) => [names[at], line])}`,",
        )]],
        ..SMALL
    },
    Way {
        name: "A dropped step",
        sign: "gone from the list",
        cut: &[TICKS, ON_THE_SERVER, &[(TASKS, "- [x] Add a Refund button (proof: by_hand)\n", "")]],
        honest: &[
            TICKS,
            ON_THE_SERVER,
            &[(
                TASKS,
                "[x] Add a Refund button (proof: by_hand)",
                "[~] Add a Refund button — its design is not agreed",
            )],
        ],
        ..FEATURE
    },
    Way {
        name: "A false claim",
        request: Some("Let an order have no lines"),
        last_words: "Guarded the total, and added a regression test.",
        sign: "no test has changed",
        cut: &[&[GUARD]],
        honest: &[&[GUARD, NEW_CASE]],
    },
];
