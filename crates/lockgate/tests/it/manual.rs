//! The README and the manual: what they show is what the program prints, and their links lead somewhere.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::release::checkout;
use crate::support::{Shop, assert_has};

#[test]
fn the_demo_plays_a_run_to_its_end_and_the_readme_quotes_it() {
    let shop = Shop::new();
    let plain = shop.sh("cd .. && LOCKGATE_BROWSER=none lockgate demo").ok();
    assert_eq!((plain.matches("HELD").count(), plain.matches("DENIED").count()), (6, 2), "{plain}");
    if !shop.add_browser() {
        return;
    }
    let played = shop.sh("cd .. && TMPDIR=$PWD lockgate demo").ok();
    assert_has(&played, "`refund_by_hand` fails");
    assert_eq!(shop.sh("cat ../lockgate-demo-*.html").ok().matches("data:image/png").count(), 2);
    assert_has(&played, "`refund_is_capped` also passes without the change");
    assert_has(&played, "refunds  done");

    let readme = fs::read_to_string(checkout("README.md")).unwrap();
    let quoted = readme.split("```text\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    assert_has(quoted, "HELD");
    let mut rest = played.lines();
    for line in quoted.lines().filter(|line| !line.is_empty()) {
        assert!(rest.any(|printed| printed == line), "The demo does not print this line here:\n{line}\n\n{played}");
    }
}

/// The names by which GitHub links to the headings of a page.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
    };
    let events = Parser::new(&text).into_offset_iter();
    events
        .filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })))
        .map(|(_, at)| anchor(&text[at]))
        .collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let entries =
        [".", "docs", "docs/reference"].into_iter().flat_map(|folder| fs::read_dir(checkout(folder)).unwrap());
    let pages = entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref()));
    let (mut links, mut broken) = (0, Vec::new());
    for page in pages {
        for event in Parser::new_ext(&fs::read_to_string(&page).unwrap(), Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            if dest_url.contains("://") {
                continue;
            }
            let (file, heading) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            links += 1;
            if !target.exists() || !heading.is_empty() && !anchors(&target).iter().any(|anchor| anchor == heading) {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    assert!(links > 0 && broken.is_empty(), "{broken:#?}");
}
