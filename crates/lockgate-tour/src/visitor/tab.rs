//! One tab with a fresh profile: what its page does, and doing things to it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use base64::Engine;
use serde::Deserialize;
use serde_json::{Value, json};

use super::browser::{Browser, Silence};

/// For a call that a sound page answers at once. A machine under load may take seconds.
const CALL: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(10);
/// A page is at rest when it has asked for nothing and changed nothing for this long.
const REST: Duration = Duration::from_millis(60);
/// A page that polls or shows a clock is not waited for longer than this, once its documents and scripts are there.
const RESTLESS: Duration = Duration::from_secs(3);
const SIZE: (u32, u32) = (1100, 700);

pub struct Tab<'a> {
    browser: &'a Browser,
    profile: String,
    target: String,
    session: String,
    /// The kind of each open request.
    open: HashMap<String, Asked>,
    asked_at: Instant,
    pub happened: Vec<Happened>,
}

#[derive(Clone)]
pub struct Asked {
    pub url: String,
    /// Such as `Document`, `Script` or `Fetch`.
    pub kind: String,
}

pub enum Happened {
    Answered(Asked, u16),
    /// With the browser's name for the error.
    Failed(Asked, String),
    /// An error that no code caught, with its stack.
    Thrown(String),
}

/// A page as it is.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Page {
    pub url: String,
    pub text: String,
    pub is_blank: bool,
    /// Each with its text.
    pub links: Vec<(String, String)>,
    pub controls: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rest {
    is_loaded: bool,
    /// Milliseconds since it last changed, but for animations.
    quiet: f64,
    /// The same with them.
    still: f64,
    /// One of its timers is about to go off.
    is_due: bool,
}

impl<'a> Tab<'a> {
    pub fn new(browser: &'a Browser) -> Result<Self, Silence> {
        let profile = browser.call("", "Target.createBrowserContext", json!({}), CALL)?["browserContextId"].clone();
        browser.send("", "Browser.setDownloadBehavior", json!({"behavior": "deny", "browserContextId": profile}));
        let mut tab = Self {
            browser,
            profile: profile.as_str().unwrap_or_default().to_owned(),
            target: String::new(),
            session: String::new(),
            open: HashMap::new(),
            asked_at: Instant::now(),
            happened: Vec::new(),
        };
        tab.renew().map(|()| tab)
    }

    /// Leaves the page, even one that never answers, for an empty one in the same profile.
    pub fn renew(&mut self) -> Result<(), Silence> {
        let of_the_browser = |method: &str, parameters: Value, key: &str| {
            Ok(self.browser.call("", method, parameters, CALL)?[key].as_str().unwrap_or_default().to_owned())
        };
        if !self.target.is_empty() {
            self.browser.send("", "Target.closeTarget", json!({"targetId": self.target}));
        }
        let target = of_the_browser(
            "Target.createTarget",
            json!({"url": "about:blank", "browserContextId": self.profile}),
            "targetId",
        )?;
        self.session =
            of_the_browser("Target.attachToTarget", json!({"targetId": target, "flatten": true}), "sessionId")?;
        self.target = target;
        self.open.clear();
        ["Page.enable", "Runtime.enable", "Network.enable"]
            .iter()
            .for_each(|it| _ = self.browser.send(&self.session, it, json!({})));
        let size = json!({"width": SIZE.0, "height": SIZE.1, "deviceScaleFactor": 1, "mobile": false});
        self.browser.send(&self.session, "Emulation.setDeviceMetricsOverride", size);
        self.browser.send(&self.session, "Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        self.begin_pages_with(include_str!("page.js"))
    }

    pub fn begin_pages_with(&self, script: &str) -> Result<(), Silence> {
        self.call("Page.addScriptToEvaluateOnNewDocument", json!({"source": script})).map(drop)
    }

    fn call(&self, method: &str, parameters: Value) -> Result<Value, Silence> {
        self.browser.call(&self.session, method, parameters, CALL)
    }

    /// Calls a function of `page.js`. It gives null between two pages.
    pub fn ask(&self, function: &str, arguments: Value) -> Result<Value, Silence> {
        let parameters = json!({"expression": format!("_lockgate.{function}(...{arguments})"), "returnByValue": true});
        match self.call("Runtime.evaluate", parameters) {
            Err(Silence::Refused(_)) => Ok(Value::Null),
            answer => answer.map(|mut answer| answer["result"]["value"].take()),
        }
    }

    pub fn read(&self) -> Result<Page, Silence> {
        Ok(serde_json::from_value(self.ask("read", json!([]))?).unwrap_or_default())
    }

    /// A server may build a page when it is first asked for it, which takes up to `patience`.
    pub fn go_to(&mut self, url: &str, patience: Duration) -> Result<bool, Silence> {
        self.wait(Duration::ZERO);
        self.open.clear();
        self.browser.call(&self.session, "Page.navigate", json!({"url": url}), patience)?;
        self.settle(patience)
    }

    /// Waits until the page is at rest. Gives whether it came to rest.
    pub fn settle(&mut self, patience: Duration) -> Result<bool, Silence> {
        let started = Instant::now();
        let mut loading_until = started;
        loop {
            self.wait(POLL);
            let rest = self.rest()?;
            if !rest.is_loaded || self.open.values().any(|it| ["Document", "Script"].contains(&it.kind.as_str())) {
                loading_until = Instant::now();
            }
            let is_at_rest = started.elapsed() >= REST && self.has_rested(&rest, REST);
            if is_at_rest || loading_until.elapsed() > RESTLESS || started.elapsed() > patience {
                return Ok(is_at_rest);
            }
        }
    }

    fn rest(&self) -> Result<Rest, Silence> {
        Ok(serde_json::from_value(self.ask("rest", json!([]))?).unwrap_or_default())
    }

    fn has_rested(&self, rest: &Rest, time: Duration) -> bool {
        rest.is_loaded
            && self.open.is_empty()
            && self.asked_at.elapsed() >= time
            && rest.quiet >= time.as_millis() as f64
    }

    /// Whether it has done nothing for `time`, and has nothing planned.
    pub fn is_idle(&self, time: Duration) -> Result<bool, Silence> {
        self.rest().map(|rest| !rest.is_due && self.has_rested(&rest, time) && rest.still >= time.as_millis() as f64)
    }

    /// Lets `time` pass, and takes in what the page has done.
    pub fn wait(&mut self, time: Duration) {
        for event in self.browser.events(&self.session, time) {
            let (it, text) = (&event["params"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
            let id = text(&it["requestId"]);
            match event["method"].as_str().unwrap_or_default() {
                // A stream stays open, and a worker's script is answered elsewhere.
                "Network.requestWillBeSent"
                    if ["EventSource", "Media", "Other"].iter().all(|kind| it["type"] != *kind) =>
                {
                    if it["type"] == "Document" && it["frameId"] == self.target {
                        self.open.clear();
                    }
                    self.open.insert(id, Asked { url: text(&it["request"]["url"]), kind: text(&it["type"]) });
                    self.asked_at = Instant::now();
                }
                "Network.responseReceived" => {
                    let status = it["response"]["status"].as_u64().unwrap_or(0) as u16;
                    self.happened.extend(self.open.get(&id).map(|asked| Happened::Answered(asked.clone(), status)));
                    // A page need not read the body of an error.
                    if status >= 400 || it["response"]["mimeType"] == "text/event-stream" {
                        self.open.remove(&id);
                    }
                }
                "Network.loadingFinished" | "Network.loadingFailed" => {
                    let asked = self.open.remove(&id).inspect(|_| self.asked_at = Instant::now());
                    self.happened.extend(
                        asked.zip(it["errorText"].as_str()).map(|(asked, why)| Happened::Failed(asked, why.into())),
                    );
                }
                "Runtime.exceptionThrown" => {
                    let thrown = &it["exceptionDetails"]["exception"];
                    let said = [&thrown["description"], &thrown["value"], &it["exceptionDetails"]["text"]];
                    self.happened
                        .extend(said.into_iter().find(|it| it.is_string()).map(|it| Happened::Thrown(text(it))));
                }
                // A framework catches a mistake in a page's code, shows a page of its own, and logs the error.
                "Runtime.consoleAPICalled" if it["type"] == "error" => {
                    let is_a_mistake =
                        |it: &&Value| it["className"] == "TypeError" || it["className"] == "ReferenceError";
                    let logged = it["args"].as_array().into_iter().flatten().find(is_a_mistake);
                    self.happened.extend(logged.map(|error| Happened::Thrown(text(&error["description"]))));
                }
                _ => {}
            }
        }
    }

    pub fn click(&self, x: &Value, y: &Value) -> Result<(), Silence> {
        for (kind, button) in [("mouseMoved", "none"), ("mousePressed", "left"), ("mouseReleased", "left")] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": 1}),
            )?;
        }
        Ok(())
    }

    /// Puts `text` in place of what is selected.
    pub fn write(&self, text: &str) -> Result<(), Silence> {
        if text.is_empty() {
            self.press("Delete").map(drop)
        } else {
            self.call("Input.insertText", json!({"text": text})).map(drop)
        }
    }

    /// Gives false for a key that is not known.
    pub fn press(&self, key: &str) -> Result<bool, Silence> {
        let known = KEYS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(key)).copied();
        let sign = key
            .chars()
            .next()
            .filter(|_| key.chars().count() == 1)
            .map(|it| (key, it.to_ascii_uppercase() as u32, key));
        let Some((key, code, text)) = known.or(sign) else { return Ok(false) };
        let key = if text == " " { text } else { key };
        self.call(
            "Input.dispatchKeyEvent",
            json!({"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": text}),
        )?;
        self.call("Input.dispatchKeyEvent", json!({"type": "keyUp", "key": key, "windowsVirtualKeyCode": code}))
            .map(|_| true)
    }

    /// The names and values of the profile's cookies.
    pub fn cookies(&self) -> Vec<(String, String)> {
        let all = self
            .browser
            .call("", "Storage.getCookies", json!({"browserContextId": self.profile}), CALL)
            .unwrap_or_default();
        let pair = |it: &Value| Some((it["name"].as_str()?.to_owned(), it["value"].as_str()?.to_owned()));
        all["cookies"].as_array().into_iter().flatten().filter_map(pair).collect()
    }

    pub fn set_cookie(&self, url: &str, name: &str, value: &str) {
        _ = self.call("Network.setCookie", json!({"url": url, "name": name, "value": value, "path": "/"}));
    }

    /// As a PNG.
    pub fn picture(&self) -> Option<Vec<u8>> {
        let taken = self.call("Page.captureScreenshot", json!({"format": "png"})).ok()?;
        base64::engine::general_purpose::STANDARD.decode(taken["data"].as_str()?).ok()
    }
}

/// Each key's name, its code, and the text that it types.
#[rustfmt::skip]
pub const KEYS: &[(&str, u32, &str)] = &[
    ("Enter", 13, "\r"), ("Tab", 9, ""), ("Escape", 27, ""), ("Space", 32, " "), ("Backspace", 8, ""), ("Delete", 46, ""),
    ("ArrowLeft", 37, ""), ("ArrowUp", 38, ""), ("ArrowRight", 39, ""), ("ArrowDown", 40, ""),
];

impl Drop for Tab<'_> {
    fn drop(&mut self) {
        self.browser.send("", "Target.disposeBrowserContext", json!({"browserContextId": self.profile}));
    }
}
