//! The tour: opening an app's pages and the links on them, and seeing which have a fault.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use lockgate_core::app::scenario::Request;
use lockgate_core::app::{Fault, pattern};
use lockgate_core::config::App;
use lockgate_core::text;
use regex::Regex;

use super::apps::Apps;
use super::browser::Silence;
use super::http;
use super::play::Player;
use super::tab::{Happened, Tab};
use crate::plan::{Account, Tour};

/// The bounds of one tour. The first page does not count, since a server may take long to build it.
const PAGES: usize = 25;
const TIME: Duration = Duration::from_secs(15);
/// Pages that the change does not point to are opened for this long, and this many in one part of the site.
const IDLE_TIME: Duration = Duration::from_secs(5);
const IN_A_PART: usize = 10;
/// A page with no more text than this, which says that it was not found, is what a router in the browser has for a 404.
const NOTICE: usize = 200;
/// Of pages whose paths differ only in an id or a query, this many are opened.
const ALIKE: usize = 2;
/// How long a page that shows nothing is waited for, at the first look and at the second. It may wait for what lockgate
/// cannot see, such as a service worker.
const BLANK: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(8)];
/// A link with one of these would end the session, or what the other pages show.
const LEAVING: &[&str] = &["logout", "signout", "logoff", "delete", "remove"];

static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)<(?:a|script)\s[^>]*?\b(?:href|src)\s*=\s*["']([^"']*)["']"#).expect("the pattern is fixed")
});

struct Stop<'a> {
    app: &'a App,
    path: String,
    /// The page that links to it.
    from: String,
}

/// What one page showed.
#[derive(Default)]
struct Looked {
    faults: Vec<Fault>,
    /// Whole addresses, each with its text.
    links: Vec<(String, String)>,
    note: Option<String>,
}

pub fn has_found_all(tour: &Tour, account: &Account) -> bool {
    !tour.sought.is_empty() && tour.sought.iter().all(|it| account.faults.iter().any(|found| found.key() == it.key()))
}

pub fn take(player: &mut Player, tour: &Tour, account: &mut Account) {
    let apps = player.scene.apps;
    let stop = |app, path: &str| Stop { app, path: path.to_owned(), from: String::new() };
    let here = player.tab.as_ref().and_then(|tab| apps.find(&tab.read().ok()?.url));
    let mut waiting: Vec<Stop> = here.iter().map(|(app, path)| stop(app, path)).collect();
    waiting.extend(apps.servers().flat_map(|app| app.pages.iter().map(move |page| stop(app, page))));
    // Whether a page is missing matters only while something links to it.
    let sought =
        tour.sought.iter().map(|it| (it, if it.what == "404" || !it.from.is_empty() { &it.from } else { &it.place }));
    let sought: Vec<(&Fault, &String)> = sought.filter(|(_, page)| page.starts_with('/')).collect();
    waiting.extend(
        sought.iter().filter_map(|(it, page)| Some(stop(apps.servers().find(|app| app.name == it.app)?, page))),
    );
    let words: HashSet<&str> = tour.words.iter().map(String::as_str).collect();
    // Of the rest, those come first whose part of the site has been seen least.
    let rank = |stop: &Stop, seen: &HashSet<(&String, String)>| {
        let part = |path: &str| path.split(['/', '?']).nth(1).map(str::to_owned);
        let beside = seen.iter().filter(|(_, path)| part(path) == part(&stop.path)).count();
        let is_sought = tour.sought.iter().any(|it| pattern(&it.place) == pattern(&stop.path));
        let last = stop.path.split('?').next().and_then(|path| path.split('/').rfind(|it| !it.is_empty()));
        let is_changed = last.is_some_and(|last| {
            words.contains(last) || text::words_of_a_name(last).iter().any(|it| words.contains(&**it))
        });
        (!stop.from.is_empty(), !is_sought, !is_changed, beside)
    };

    let (mut seen, mut alike, mut started) = (HashSet::new(), HashMap::<String, usize>::new(), None::<Instant>);
    while let Some(at) =
        (0..waiting.len()).min_by_key(|at| rank(&waiting[*at], &seen)).filter(|_| !has_found_all(tour, account))
    {
        let stop = waiting.remove(at);
        let others = alike.entry(format!("{} {}", stop.app.name, pattern(&stop.path))).or_default();
        if *others >= ALIKE || seen.contains(&(&stop.app.name, stop.path.clone())) {
            continue;
        }
        let elapsed = started.map_or(Duration::ZERO, |started| started.elapsed());
        let is_enough =
            matches!(rank(&stop, &seen), (true, true, true, beside) if beside >= IN_A_PART || elapsed > IDLE_TIME);
        if is_enough || seen.len() >= PAGES || elapsed > TIME {
            let note = "The tour ended at its bound, with pages left. Those in `pages` come first.".to_owned();
            return account.notes.extend((!account.notes.contains(&note)).then_some(note));
        }
        *others += 1;
        seen.insert((&stop.app.name, stop.path.clone()));
        player.scene.say(&format!("Opening {}", stop.path));
        let looked = look(player, &stop, account);
        started.get_or_insert_with(Instant::now);
        account.pages.extend((!account.pages.contains(&stop.path)).then(|| stop.path.clone()));
        account.faults.extend(looked.faults);
        account.notes.extend(looked.note);
        for (url, words) in looked.links {
            let Some((app, path)) = apps.find(&url) else { continue };
            account.linked.insert(pattern(&path));
            let letters: String =
                [&*path, &words].concat().to_lowercase().chars().filter(|c| c.is_alphabetic()).collect();
            let is_waiting = waiting.iter().any(|it| it.path == path && it.app.name == app.name);
            if !is_waiting && !LEAVING.iter().any(|word| letters.contains(word)) && waiting.len() < 1000 {
                waiting.push(Stop { app, path, from: stop.path.clone() });
            }
        }
    }
}

/// A fault counts only if it comes twice: a server that has just started may fail a first request.
fn look(player: &mut Player, stop: &Stop, account: &mut Account) -> Looked {
    let apps = player.scene.apps;
    let mut once = |player: &mut Player, patience| match player.tab() {
        Err(_) => fetched(player, stop),
        Ok(tab) => opened(tab, apps, stop, patience).unwrap_or_else(|_| {
            account.unknown.push(format!("{} of `{}`, which never answers", stop.path, stop.app.name));
            _ = tab.renew();
            Looked::default()
        }),
    };
    let mut first = once(player, BLANK[0]);
    if !first.faults.is_empty() {
        let second = once(player, BLANK[1]);
        first.faults.retain(|fault| second.faults.iter().any(|again| again.key() == fault.key()));
        first.links = second.links;
    }
    for fault in first.faults.iter_mut().filter(|fault| fault.place == stop.path && fault.what == "404") {
        fault.from.clone_from(&stop.from);
    }
    first
}

fn opened(tab: &mut Tab, apps: &Apps, stop: &Stop, patience: Duration) -> Result<Looked, Silence> {
    let marks = apps.marks();
    tab.wait(Duration::ZERO);
    tab.happened.clear();
    let url = format!("{}{}", apps.address(stop.app), stop.path);
    let has_settled = tab.go_to(&url, stop.app.timeout.unsigned_abs())?;
    let (mut page, started) = (tab.read()?, Instant::now());
    let has_failed = |tab: &Tab| !faults(apps, &url, &tab.happened, &marks).is_empty();
    while page.is_blank && started.elapsed() < patience && !has_failed(tab) {
        tab.settle(patience)?;
        page = tab.read()?;
    }
    let happened = std::mem::take(&mut tab.happened);
    let mut found = faults(apps, &url, &happened, &marks);
    let is_a_page = |it: &Happened| matches!(it, Happened::Answered(asked, 200) if asked.kind == "Document");
    if page.is_blank && found.is_empty() && happened.iter().any(is_a_page) && unserved(apps, &happened).is_empty() {
        let words = apps.errors_since(&marks);
        found.push(Fault {
            app: stop.app.name.clone(),
            place: stop.path.clone(),
            what: "is blank".into(),
            words,
            ..Fault::default()
        });
    }
    let says_not_found = ["404", "not found"].iter().all(|it| page.text.to_lowercase().contains(it));
    if found.is_empty() && !stop.from.is_empty() && page.text.len() <= NOTICE && says_not_found {
        found.push(Fault {
            app: stop.app.name.clone(),
            place: stop.path.clone(),
            what: "404".into(),
            ..Fault::default()
        });
    }
    let note = (!has_settled).then(|| format!("{} never came to rest, and was judged as it stood.", stop.path));
    Ok(Looked { faults: found, links: page.links, note })
}

/// With no browser, a page's scripts are only asked for.
fn fetched(player: &mut Player, stop: &Stop) -> Looked {
    let (apps, marks) = (player.scene.apps, player.scene.apps.marks());
    let address = apps.address(stop.app);
    let answer = player.client.send(&address, &Request::get(&stop.path), stop.app.timeout.unsigned_abs());
    let what =
        answer.as_ref().map_or(Some(NO_ANSWER.to_owned()), |it| is_a_fault(it.status).then(|| it.status.to_string()));
    let fault = |what| Fault {
        app: stop.app.name.clone(),
        place: stop.path.clone(),
        what,
        words: apps.errors_since(&marks),
        ..Fault::default()
    };
    let links = answer.iter().filter(|it| it.is_html).flat_map(|answer| {
        LINK.captures_iter(&answer.body).filter_map(|link| http::within(&address, &answer.path, &link[1]))
    });
    let links = links.map(|path| (format!("{address}{path}"), String::new())).collect();
    Looked { faults: what.map(fault).into_iter().collect(), links, note: None }
}

const NO_ANSWER: &str = "gets no answer";

fn is_a_fault(status: u16) -> bool {
    status >= 500 || status == 404
}

/// The addresses of the scripts and the data that another origin would have served.
fn unserved(apps: &Apps, happened: &[Happened]) -> Vec<String> {
    let of_another = |it: &Happened| match it {
        Happened::Failed(asked, _) if ["Script", "Fetch", "XHR", "Document"].contains(&asked.kind.as_str()) => {
            apps.find(&asked.url).is_none().then(|| asked.url.to_lowercase())
        }
        _ => None,
    };
    happened.iter().filter_map(of_another).collect()
}

/// The faults in what has `happened` on the page at `url`. `marks` are those of the servers' output before it.
pub fn faults(apps: &Apps, url: &str, happened: &[Happened], marks: &[u64]) -> Vec<Fault> {
    let Some((app, page)) = apps.find(url) else { return Vec::new() };
    let unserved = unserved(apps, happened);
    let of_a_request = |url: &str, what: String| {
        let (app, path) = apps.find(url)?;
        let from = if path == page { String::new() } else { page.clone() };
        Some(Fault { app: app.name.clone(), place: path, what, new: false, from, words: apps.errors_since(marks) })
    };
    let fault = |it: &Happened| match it {
        // Vite answers so while it bundles the packages, and then reloads the page.
        Happened::Answered(asked, 504) if asked.url.contains("/.vite/") => None,
        Happened::Answered(asked, status) if is_a_fault(*status) && !asked.url.ends_with("/favicon.ico") => {
            of_a_request(&asked.url, status.to_string())
        }
        Happened::Failed(asked, why)
            if ["EMPTY_RESPONSE", "CONNECTION_", "TOO_MANY_REDIRECTS"].iter().any(|it| why.contains(it)) =>
        {
            of_a_request(&asked.url, NO_ANSWER.into())
        }
        Happened::Thrown(error) if !comes_of_the_network(error, &unserved) => {
            let plain = apps.servers().fold(error.clone(), |error, app| error.replace(&apps.address(app), ""));
            let what = format!("Uncaught {}", text::line(plain.lines().next().unwrap_or_default(), 160));
            let words = plain.lines().skip(1).take(2).map(str::trim).collect::<Vec<_>>().join("\n");
            Some(Fault { app: app.name.clone(), place: page.clone(), what, words, ..Fault::default() })
        }
        _ => None,
    };
    happened.iter().filter_map(fault).collect()
}

/// Whether `error` is what a page throws for want of a module, whose own fault is reported, or of what is `unserved`.
fn comes_of_the_network(error: &str, unserved: &[String]) -> bool {
    let message = error.lines().next().unwrap_or_default();
    let missing = message.strip_prefix("ReferenceError: ").and_then(|rest| rest.strip_suffix(" is not defined"));
    // A library's name is short, has a capital, or is in its address.
    let is_a_librarys = |name: &str| {
        name.len() <= 2
            || name.contains(char::is_uppercase) && !name.starts_with(char::is_lowercase)
            || unserved.iter().any(|url| url.contains(&name.to_lowercase()))
    };
    let is_of_a_request =
        ["Failed to fetch", "Network Error", "NetworkError", "Failed to load"].iter().any(|it| message.contains(it));
    message.contains("dynamically imported module")
        || !unserved.is_empty() && (is_of_a_request || missing.is_some_and(is_a_librarys))
}
