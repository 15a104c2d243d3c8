//! The machine's Chrome, Chromium or Edge, and its DevTools protocol.
//!
//! The protocol goes through a pipe, as JSON with a zero byte after each message. A port for it would let every program
//! on the machine, and the app itself, drive the browser.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use lockgate_system::process::Program;
use serde_json::{Value, json};

const START: Duration = Duration::from_secs(30);
/// The browser reads the protocol from 3, and writes it to 4.
const WITH_A_PIPE: &str = "exec \"$0\" \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1";
#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "--headless", "--remote-debugging-pipe", "--no-first-run", "--no-default-browser-check", "--no-startup-window",
    "--disable-gpu", "--disable-sync", "--disable-extensions", "--disable-background-networking", "--disable-component-update",
    "--disable-breakpad", "--disable-quic", "--disable-default-apps", "--disable-features=Translate,MediaRouter,OptimizationHints",
    "--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--password-store=basic", "--use-mock-keychain",
    "--hide-scrollbars", "--mute-audio", "--lang=en-US", "--force-prefers-reduced-motion",
    // Its own sandbox cannot be entered from inside lockgate's, and it opens only the project's pages.
    "--no-sandbox",
    // All but the apps goes to a proxy that is not there.
    "--proxy-server=http://nowhere.invalid:1", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
];

pub struct Browser {
    child: RefCell<Child>,
    messages: Receiver<Value>,
    /// Those that no tab has read yet.
    events: RefCell<VecDeque<Value>>,
    calls: Cell<u64>,
}

/// Why a call has no result.
#[derive(Debug, PartialEq)]
pub enum Silence {
    /// As from a page whose script never ends.
    TimedOut,
    /// As from a page that has just been left.
    Refused(String),
}

impl Browser {
    /// It can reach only these `ports` of this machine.
    pub fn start(program: &Path, ports: &[u16]) -> Result<Self, String> {
        let direct: String = ports.iter().map(|port| format!(";localhost:{port};127.0.0.1:{port}")).collect();
        let profile = std::env::temp_dir().join("lockgate-browser");
        let browser = Program::new("sh").args(["-c", WITH_A_PIPE]).arg(program).args(OPTIONS);
        let browser = browser.args([
            format!("--proxy-bypass-list=<-loopback>{direct}"),
            format!("--user-data-dir={}", profile.display()),
        ]);
        let browser = browser.env("XDG_CONFIG_HOME", &profile).env("XDG_CACHE_HOME", &profile).in_this_group();
        let mut child = browser
            .start(Stdio::piped(), Stdio::piped(), Stdio::null())
            .map_err(|error| cannot_start(&error.to_string()))?;
        let (sender, messages) = mpsc::channel();
        let output = child.stdout.take().map(BufReader::new);
        std::thread::spawn(move || {
            let all = output.into_iter().flat_map(|it| it.split(0)).map_while(Result::ok);
            all.filter_map(|bytes| serde_json::from_slice(&bytes).ok()).try_for_each(|it| sender.send(it))
        });
        Ok(Self { child: child.into(), messages, events: RefCell::default(), calls: Cell::new(0) })
    }

    pub fn once_it_answers(self) -> Result<Self, String> {
        self.call("", "Browser.getVersion", json!({}), START).map_err(|_| cannot_start("it does not answer"))?;
        Ok(self)
    }

    /// Sends a call, and waits for nothing. `session` is a tab's, or empty for the browser itself.
    pub fn send(&self, session: &str, method: &str, parameters: Value) -> u64 {
        self.calls.set(self.calls.get() + 1);
        let mut call = json!({"id": self.calls.get(), "method": method, "params": parameters});
        if !session.is_empty() {
            call["sessionId"] = session.into();
        }
        // A browser that is gone answers nothing, which the caller sees.
        _ = self.child.borrow_mut().stdin.as_mut().map(|input| input.write_all(format!("{call}\0").as_bytes()));
        self.calls.get()
    }

    pub fn call(&self, session: &str, method: &str, parameters: Value, patience: Duration) -> Result<Value, Silence> {
        let (id, until) = (self.send(session, method, parameters), Instant::now() + patience);
        while let Some(mut message) = self.receive(until) {
            match message["error"]["message"].as_str() {
                _ if message["id"] != id => {}
                Some(error) => return Err(Silence::Refused(error.to_owned())),
                None => return Ok(message["result"].take()),
            }
        }
        Err(Silence::TimedOut)
    }

    /// The events of `session` so far, after waiting this long for more. Those of other tabs are dropped.
    pub fn events(&self, session: &str, wait: Duration) -> Vec<Value> {
        let until = Instant::now() + wait;
        while self.receive(until).is_some() && Instant::now() < until {}
        self.events.take().into_iter().filter(|event| event["sessionId"] == session).collect()
    }

    /// The next message. An event is also kept, and a dialog is accepted, since its page stands still until then.
    fn receive(&self, until: Instant) -> Option<Value> {
        let message = self.messages.recv_timeout(until.checked_duration_since(Instant::now())?).ok()?;
        if message["method"] == "Page.javascriptDialogOpening" {
            let session = message["sessionId"].as_str().unwrap_or_default();
            self.send(session, "Page.handleJavaScriptDialog", json!({"accept": true}));
        }
        self.events.borrow_mut().extend(message.get("method").map(|_| message.clone()));
        Some(message)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = self.child.get_mut().kill();
    }
}

fn cannot_start(why: &str) -> String {
    format!("the browser did not start ({why}), so pages were only fetched: no script ran in them")
}
