use super::{browser, eventful, token};
use crate::support::{Shop, TASKS_FILE, assert_has, platform};

fn markup(place: &str) -> String {
    format!("</pre></title><img src=x onerror=alert({place})><script>\"&amp;")
}

/// The words of the part of a page that has this id.
fn section(page: &str, id: &str) -> String {
    let part = page.split_once(&format!("id=\"{id}\">")).expect(id).1.split("</section>").next().unwrap();
    let texts = part.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

fn page(shop: &Shop, run: &str) -> String {
    shop.sh(&format!("lockgate report {run} -o -")).ok()
}

#[test]
fn in_a_browser_markup_stays_text_and_a_phone_needs_no_sideways_scrolling() {
    let shop = Shop::new();
    shop.put("docs/plan/slice-001-<img src=x onerror=alert(slice)>.md", "Depends on: <img src=y>\n");
    eventful(&shop, |place| format!("{} {}", markup(place), "long".repeat(25)));
    let Some(run) = browser::show(&shop, &page(&shop, "refunds")) else { return };
    for place in ["task", "deferral", "output", "waiver", "verdict"] {
        assert_has(&run.text, &markup(place));
    }
    let project = browser::show(&shop, &page(&shop, "")).unwrap();
    assert_has(&project.text, "<img src=x onerror=alert(slice)>");
    for shown in [run, project] {
        for name in ["img", "script", "onerror", "src", "href"] {
            assert!(!shown.names.iter().any(|it| it == name), "the page has `{name}`");
        }
        assert_eq!(shown.overflow, 0);
    }
}

#[test]
fn a_page_tells_what_followed_each_hold_and_what_was_set_aside() {
    let shop = Shop::new();
    shop.set_day(4);
    eventful(&shop, |place| format!("the {place}"));
    let page = page(&shop, "refunds");
    let sections = ["aside", "holds", "findings", "verdicts"].map(|id| section(&page, id));
    insta::assert_snapshot!(sections.join("\n").replace(" 4 Jan, 12:00", "\n "));
    assert_eq!(page.matches("class=\"held\" style").count(), 4);
}

#[test]
fn the_timeline_places_each_step_and_hold() {
    let shop = Shop::new();
    shop.set_day(1);
    let chat = shop.drafted();
    shop.set_day(2);
    chat.typed("approve");
    shop.set_day(3);
    chat.write("src/refund.py", "x = 1\n");
    chat.held("Open tasks");
    shop.set_day(5);
    let page = page(&shop, "refunds");
    for part in [
        "bar waits\" style=\"left:0.00%;width:25.00%",
        "bar\" style=\"left:25.00%;width:75.00%",
        "held\" style=\"left:50.00%",
    ] {
        assert_has(&page, part);
    }
    assert_has(&section(&page, "timeline"), "spec 1 d 0 h build 3 d 0 h review");
}

#[test]
fn the_timeline_counts_no_time_twice_where_entries_are_out_of_order() {
    let shop = Shop::new();
    shop.set_day(1);
    let chat = shop.drafted();
    chat.typed("approve");
    for day in [4, 2] {
        shop.set_day(day);
        chat.write("src/refund.py", &format!("x = {day}\n"));
        chat.held("Open tasks");
    }
    shop.set_day(5);
    assert_has(&section(&page(&shop, "refunds"), "timeline"), "build 4 d 0 h");
}

#[test]
fn evidence_is_fresh_only_for_the_files_it_judged() {
    let shop = Shop::new();
    let chat = shop.reviewed();
    let summary = || shop.sh("lockgate report --markdown").ok();
    let changed = |expected: &str| {
        assert_has(&summary(), "| checks | met, fresh |");
        shop.put("src/later.py", "x = 1\n");
        assert_has(&summary(), &format!("| checks | {expected} |"));
        assert_has(&summary(), &format!("| review | {expected} |"));
        assert_has(&summary(), "| approval | met, fresh |");
        shop.sh("rm src/later.py").ok();
    };
    changed("**stale**");
    chat.released();
    shop.commit();
    changed("met, **changed since**");
    assert_eq!(shop.checks_run(), 1);

    shop.sh("rm -r .git/lockgate/trees").ok();
    shop.put("src/later.py", "x = 1\n");
    assert_has(&summary(), "| checks | met, **changed since** |");
}

#[test]
fn the_summary_for_a_pull_request() {
    let shop = Shop::new();
    let chat = eventful(&shop, |place| format!("<b>{place}</b> | fixes #12 for @team"));
    // What was deferred is in the ledger, whatever becomes of the list.
    shop.put(TASKS_FILE, &shop.read(TASKS_FILE).replace("receipt — ", "receipt — no longer "));
    insta::assert_snapshot!(chat.shell("lockgate report --markdown").ok());
}

#[test]
fn the_project_has_its_slices_causes_and_rules() {
    let shop = Shop::new();
    for (name, text) in [("1-cart", "Status: done"), ("2-pay", "Depends on: 1"), ("3-ship", "Depends on: 1, 2")] {
        shop.put(&format!("docs/plan/slice-00{name}.md"), text);
    }
    shop.put(".lifecycle/rules/team.md", "## Learned\n- A refund sends a receipt\n");
    let rules = shop.json("rules list");
    let rule =
        rules["rules"].as_array().unwrap().iter().find(|rule| rule["text"] == "A refund sends a receipt").unwrap();
    let applied = format!("## Rules applied\n- {} caught", rule["id"].as_str().unwrap());
    eventful(&shop, |place| if place == "verdict" { applied.clone() } else { place.into() });
    let page = page(&shop, "");
    for part in ["001-cart done", "002-pay ready", "003-ship later"] {
        assert_has(&section(&page, "slices"), part);
    }
    assert_eq!(page.matches("class=\"edge").count(), 3);
    assert_eq!(section(&page, "holds"), "Holds by cause checks 2 scan 1 tasks 1");
    assert_has(&section(&page, "findings"), "skipped test 1");
    assert_has(&section(&page, "rules"), "A refund sends a receipt 1");
}

#[test]
fn a_page_goes_outside_the_work_tree_unless_a_person_names_a_file() {
    let shop = Shop::new();
    assert_has(&shop.sh("lockgate report").exits(1), "nothing to report");
    assert!(!shop.root.join(".git/lockgate").exists());
    let chat = shop.building();
    shop.commit();
    let path = platform::without_folder(&chat.shell("lockgate report refunds").ok(), &shop.root);
    assert_has(&shop.read(&format!(".{}", path.trim_end())), "<title>refunds");
    assert_has(&platform::without_folder(&chat.typed("report").text(), &shop.root), "reports/project.html");
    chat.shell("lockgate report -o README.md").exits(15);
    assert_eq!(shop.sh("git status --porcelain").ok(), "");
    shop.sh("lockgate report -o out/proof.html").ok();
    assert_has(&shop.read("out/proof.html"), "<title>my shop");
    assert_has(&shop.sh("lockgate report refnuds").exits(1), "no run called `refnuds`");
}

#[test]
fn no_report_or_export_has_a_secret() {
    let shop = Shop::new();
    eventful(&shop, |_| token());
    for command in ["report refunds -o -", "report --markdown", "export"] {
        let text = shop.sh(&format!("lockgate {command}")).ok();
        assert!(text.contains("redacted") && !text.contains(&token()[4..]), "{command}: {text}");
    }
}
