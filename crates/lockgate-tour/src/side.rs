//! One run of the visitor in the copy: with the change, or without.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use lockgate_core::check::command;
use lockgate_core::config::App;
use lockgate_core::project::shell::quoted;
use lockgate_core::redacted::Redacted;
use lockgate_core::{project::path, text};
use lockgate_scratch::{Job, Overlay, Refusal, Scratch};
use lockgate_system::{env, files, platform, python};
use serde_json::Value;

use crate::plan::{ACCOUNT, Account, PLAN, PROGRESS, Plan};
use crate::{Request, visitor};

/// Names a browser, or with `none` turns it off.
pub const BROWSER: &str = "LOCKGATE_BROWSER";
#[rustfmt::skip]
const BROWSERS: &[&str] = &[
    "google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];
/// What a server says when a database, a queue or the like does not answer.
const NO_SERVICE: &[&str] = &["ConnectionError", "Connection refused", "ECONNREFUSED"];
/// The visitor bounds each thing that it does. This is for a visitor that is stuck itself.
const FOR_EACH_PART: Duration = Duration::from_secs(120);

/// The plan with no scenario and no tour.
pub fn plan(request: &Request, copy: &Scratch) -> Plan {
    let in_the_copy = |app: &App| {
        let line = |line: &String| format!("{}{}", search_path(line, copy), copy.redirect(line));
        let (start, run, prepare) =
            (app.start.as_ref().map(line), app.run.as_ref().map(line), app.prepare.as_ref().map(line));
        App { start, run, prepare, ..app.clone() }
    };
    Plan { apps: request.question.apps.iter().map(in_the_copy).collect(), browser: browser(), ..Plan::default() }
}

/// The machine's browser. It is driven through inherited pipes, which only Unix has.
pub fn browser() -> Option<PathBuf> {
    let named = env::variable(BROWSER);
    let names = named.as_deref().map_or(BROWSERS.to_vec(), |name| vec![name]);
    cfg!(unix).then(|| names.into_iter().find_map(|name| which::which(name).ok()))?
}

/// What puts the project's own programs first for the command `line`.
fn search_path(line: &str, copy: &Scratch) -> String {
    let folder = command::first_folder(line).unwrap_or_default();
    let packages = path::upwards(&folder).map(|it| copy.root.join(it).join("node_modules/.bin"));
    let venv = python::environment_for(line, &copy.original).or_else(|| {
        python::environment_for(&format!("cd {} && python", quoted(&format!("./{folder}"))), &copy.original)
    });
    let venv = venv.map(|venv| PathBuf::from(copy.redirect(&venv.join(python::PROGRAMS).to_string_lossy())));
    let first: String =
        venv.into_iter().chain(packages).map(|it| quoted(&platform::in_sh_path(&it.to_string_lossy())) + ":").collect();
    format!("export PATH={first}\"$PATH\"\n")
}

/// Follows `plan` on the copy with `overlay`. The error is why nothing could be seen.
pub fn run(request: &Request, plan: &Plan, overlay: &Overlay, copy: &mut Scratch) -> Result<Account, String> {
    let cannot = |error: io::Error| format!("the app could not be run in the copy ({error})");
    // What the app shows goes into reports, so it must not have the user's own data to show.
    let stored = copy.ignored().into_iter().filter(|it| path::is_stored_data(it)).map(|it| (it, None));
    copy.show(&stored.chain(overlay.clone()).collect()).map_err(cannot)?;
    let reports = copy.reports.clone();
    fs::write(reports.join(PLAN), serde_json::json!(plan).to_string()).map_err(cannot)?;
    let lockgate = std::env::current_exe().map_err(cannot)?;
    let words = [&*lockgate.to_string_lossy(), visitor::WORD, &reports.to_string_lossy()].map(quoted);
    let starts: Duration = plan.apps.iter().map(|app| 2 * app.timeout.unsigned_abs()).sum();
    let job = Job {
        script: &format!("exec {}", words.join(" ")),
        folder: "",
        changed: request.changed,
        variables: &[("PYTHONUNBUFFERED".into(), "1".into()), ("NEXT_TELEMETRY_DISABLED".into(), "1".into())],
        deadline: starts + FOR_EACH_PART * (2 + plan.scenarios.len() * (1 + plan.faults.len())) as u32,
    };
    let (side, mut shown) =
        (if overlay.is_empty() || !plan.faults.is_empty() { "" } else { ", without the change" }, String::new());
    let show_progress = || {
        let now = fs::read_to_string(reports.join(PROGRESS)).unwrap_or_default();
        if !now.is_empty() && now != shown {
            let doing = format!("{}{side}", text::line(&now, 80));
            log::debug!("{doing}");
            (request.progress)(&doing);
            shown = now;
        }
        false
    };
    let ran = copy.run_until(&job, show_progress).map_err(cannot)?;
    log::debug!("the app was visited{side} in {:?}", ran.ended.elapsed);
    let Ok(mut written) = serde_json::from_slice::<Value>(&fs::read(reports.join(ACCOUNT)).unwrap_or_default()) else {
        let memory = ran.refusals.iter().find(|it| matches!(it, Refusal::Memory(_))).map(Refusal::to_string);
        return Err(memory.unwrap_or(format!("the visit did not end ({})", text::line(&ran.ended.stdout, 200))));
    };
    clean(&mut written, copy);
    Redacted::strings_in(&mut written);
    let mut account: Account = serde_json::from_value(written).map_err(|error| cannot(error.into()))?;
    // The browser asks for the desktop's services, and goes on without.
    let refusals: Vec<Refusal> = ran.refusals.into_iter().filter(|it| !it.to_string().contains("dbus")).collect();
    let lacked = |words: &str| {
        let refusal = Refusal::is_met_in(words).then(|| Refusal::behind(&refusals, words)).flatten();
        let no_answer = || words.lines().rfind(|line| NO_SERVICE.iter().any(|it| line.contains(it)));
        refusal
            .map(|it| it.to_string())
            .or_else(|| Some(format!("a service that it needs is not there ({})", text::line(no_answer()?, 120))))
    };
    account.lacked = account.faults.iter().filter_map(|it| Some((it.key(), lacked(&it.words)?))).collect();
    for played in &mut account.played {
        let lacked = played.sight.failure.as_ref().and_then(|_| lacked(&played.sight.errors));
        played.unknown = played.unknown.take().or(lacked);
        played.picture =
            played.picture.take().and_then(|name| keep(&reports.join(path::name(&name)), request.pictures));
    }
    Ok(account)
}

/// Masks the secrets in each text, and names the copy's files as the project's.
fn clean(value: &mut Value, copy: &Scratch) {
    match value {
        Value::String(text) => {
            *text = copy.mask.text(text.as_bytes()).replace(&format!("{}/", copy.root.display()), "")
        }
        Value::Array(all) => all.iter_mut().for_each(|it| clean(it, copy)),
        Value::Object(all) => all.values_mut().for_each(|it| clean(it, copy)),
        _ => {}
    }
}

/// Moves a picture to `folder`, under a name that its content gives it. The app may have put anything in its place.
fn keep(picture: &Path, folder: &Path) -> Option<String> {
    let is_a_file = picture.symlink_metadata().is_ok_and(|it| it.is_file());
    let bytes = is_a_file.then(|| fs::read(picture).ok()).flatten().filter(|bytes| bytes.starts_with(b"\x89PNG"))?;
    let kept = folder.join(format!("{}.png", &text::digest(&bytes)[..16]));
    files::private::replace(&kept, |file| Ok(file.write_all(&bytes)?)).ok()?;
    Some(kept.to_string_lossy().into_owned())
}
