//! A page as headless Chromium shows it on a phone.

use std::os::unix::fs::MetadataExt;

use serde::Deserialize;

use crate::support::{Shop, run};

pub const PHONE: u32 = 360;

/// The page is in a frame, since a window cannot be so narrow. Its policy is taken out, so that only escaping protects it.
const PROBE: &str = r#"<body><script>
const frame = Object.assign(document.createElement("iframe"), { width: PHONE, srcdoc: PAGE });
frame.onload = () => {
  const page = frame.contentDocument, all = [...page.querySelectorAll("*")];
  page.querySelectorAll("details").forEach(details => details.open = true);
  document.body.textContent = "@@" + encodeURIComponent(JSON.stringify({
    text: page.body.innerText,
    names: all.flatMap(element => [element.localName, ...element.getAttributeNames()]),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  })) + "@@";
};
document.body.append(frame);
</script>"#;

#[derive(Deserialize)]
pub struct Shown {
    pub text: String,
    /// Of its elements and attributes.
    pub names: Vec<String>,
    /// How far it scrolls sideways.
    pub overflow: u32,
}

/// None, and a line that says so, where there is no Chromium.
pub fn show(shop: &Shop, page: &str) -> Option<Shown> {
    let named = std::env::var("CHROMIUM").ok();
    let mut names = named.as_deref().into_iter().chain(["chromium", "chromium-browser", "google-chrome"]);
    let Some(chromium) = names.find_map(|name| which::which(name).ok()) else {
        lockgate_testkit::skip_for_want_of("`chromium` on PATH, or its path in CHROMIUM");
        return None;
    };
    let page = serde_json::to_string(&page.replace("Content-Security-Policy", "")).unwrap().replace('<', "\\u003c");
    shop.put("../probe.html", &PROBE.replace("PHONE", &PHONE.to_string()).replace("PAGE", &page));
    let mut command = shop.command(chromium.to_str().unwrap(), &shop.scratch);
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]);
    // Chromium does not start as root with its sandbox.
    command.args((shop.scratch.metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", shop.scratch.join("chromium").display()));
    let dumped = run(command.arg("--dump-dom").arg(shop.scratch.join("probe.html")), "").ok();
    let answer = percent_encoding::percent_decode_str(dumped.split("@@").nth(1).expect(&dumped)).decode_utf8_lossy();
    Some(serde_json::from_str(&answer).expect(&dumped))
}
