//! One server on loopback that plays the model for every host.

mod completions;
mod gemini;
mod messages;
mod responses;

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::process::{DEADLINE, poll};
use crate::script::{Action, Delivery};
use crate::{Host, Reply, say, tool, wait_until};

/// On whose behalf the host asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Main,
    Subagent,
    /// A judge or a reviewer in a host of its own.
    Headless,
    Compaction,
    /// A title, a progress line and the like.
    Side,
}

/// What the host sent back for one tool call.
#[derive(Clone, Debug)]
pub struct ToolResult {
    pub text: String,
    /// The call was denied, or ended with an error.
    pub failed: bool,
    id: String,
}

/// One request to the model.
#[derive(Clone, Debug)]
pub struct Request {
    pub host: Host,
    pub caller: Caller,
    pub model: String,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// The system prompt and all that came before the model's first answer.
    pub opening: String,
    /// All that came after the model's last answer.
    pub latest: String,
    /// The system prompt and the whole conversation.
    pub text: String,
    /// The results that no earlier request had.
    pub results: Vec<ToolResult>,
    pub body: Value,
}

impl Request {
    /// A request of the main agent; the wire formats fill in the rest.
    fn new(host: Host, system: &Value, items: &[Value], from_model: impl Fn(&Value) -> bool) -> Request {
        let first = items.iter().position(&from_model).unwrap_or(items.len());
        let last = items.iter().rposition(&from_model).map_or(0, |index| index + 1);
        let join = |items: &[Value]| items.iter().map(prose).collect::<String>();
        Request {
            host,
            caller: Caller::Main,
            model: String::new(),
            tools: Vec::new(),
            opening: prose(system) + &join(&items[..first]),
            latest: join(&items[last..]),
            text: prose(system) + &join(items),
            results: Vec::new(),
            body: Value::Null,
        }
    }

    fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }
}

/// The scripted model.
pub struct Model {
    server: Arc<Server>,
    state: Shared,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    main: VecDeque<Reply>,
    keyed: Vec<(Caller, String, VecDeque<Reply>)>,
    requests: Vec<Request>,
    results_seen: HashSet<String>,
    tokens: Option<u64>,
    /// Codex's main agent has spawned a subagent, and is to wait for it next.
    must_wait: bool,
    hung: Vec<tiny_http::Request>,
}

/// What a wire format needs to write an answer.
struct Answer<'a> {
    request: &'a Request,
    actions: &'a [Action],
    project: &'a Path,
    number: usize,
    tokens: u64,
}

impl Model {
    pub(crate) fn start(project: PathBuf) -> Model {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("listen on loopback"));
        let model = Model { server: server.clone(), state: Shared::default() };
        let state = model.state.clone();
        std::thread::spawn(move || {
            for http in server.incoming_requests() {
                let (state, project) = (state.clone(), project.clone());
                std::thread::spawn(move || state.serve(http, &project));
            }
        });
        model
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Replaces the main agent's queue. [`crate::Conversation::turn`] does this itself.
    pub fn main(&self, replies: impl IntoIterator<Item = Reply>) {
        self.state.lock().main = replies.into_iter().collect();
    }

    /// Adds a queue for subagents that have `key` in their system prompt or first prompt.
    /// Of the queues that match, the oldest with a reply left answers.
    pub fn subagent(&self, key: &str, replies: impl IntoIterator<Item = Reply>) {
        self.state.lock().keyed.push((Caller::Subagent, key.into(), replies.into_iter().collect()));
    }

    /// The same for headless calls. Choose a `key` that the main agent's opening lacks.
    pub fn headless(&self, key: &str, replies: impl IntoIterator<Item = Reply>) {
        self.state.lock().keyed.push((Caller::Headless, key.into(), replies.into_iter().collect()));
    }

    /// Sets the input tokens that later answers report; 1,000 until then.
    pub fn set_tokens(&self, tokens: u64) {
        self.state.lock().tokens = Some(tokens);
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.requests_from(0)
    }

    /// How many replies of the main agent's queue nobody has asked for.
    pub fn unused(&self) -> usize {
        self.state.lock().main.len()
    }

    /// Waits until some request has contained `text`.
    #[track_caller]
    pub fn wait_until_shown(&self, text: &str) {
        wait_until(&format!("the model is shown {text:?}"), || self.state.was_shown(text));
    }

    /// Waits until a [`crate::hang`] has been reached.
    #[track_caller]
    pub fn wait_until_hung(&self) {
        wait_until("the script reaches its hang()", || !self.state.lock().hung.is_empty());
    }

    /// Sets the main agent's queue for a new turn, and gives the number of requests before it.
    pub(crate) fn begin_turn(&self, replies: impl IntoIterator<Item = Reply>) -> usize {
        self.main(replies);
        let mut state = self.state.lock();
        state.hung.clear();
        state.requests.len()
    }

    pub(crate) fn requests_from(&self, first: usize) -> Vec<Request> {
        self.state.lock().requests[first..].to_vec()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn was_shown(&self, text: &str) -> bool {
        self.lock().requests.iter().any(|request| request.text.contains(text))
    }

    fn serve(&self, mut http: tiny_http::Request, project: &Path) {
        let body: Value = serde_json::from_reader(std::io::BufReader::new(http.as_reader())).unwrap_or_default();
        let path = http.url().split('?').next().unwrap_or_default().to_owned();
        let has = |name: &'static str| http.headers().iter().any(|header| header.field.equiv(name));
        let mut request = match path.as_str() {
            "/v1/messages" => messages::read(&body, has("x-claude-code-agent-id")),
            "/v1/responses" => responses::read(&body, has("x-openai-subagent")),
            "/v1/chat/completions" => {
                let kind = http.headers().iter().find(|header| header.field.equiv("x-interaction-type"));
                completions::read(&body, kind.map_or("", |header| header.value.as_str()))
            }
            _ if path.ends_with("enerateContent") => gemini::read(&body, &path),
            _ => return respond(http, 404, "application/json", "{}".into()),
        };
        let streams = body["stream"] == true || path.contains(":stream");
        request.body = body;

        let mut state = self.lock();
        request.results.retain(|result| state.results_seen.insert(result.id.clone()));
        let reply = state.next_reply(&mut request);
        state.requests.push(request.clone());
        let (number, tokens) = (state.requests.len(), state.tokens.unwrap_or(1000));
        drop(state);

        match &reply.delivery {
            Delivery::After(delay) => std::thread::sleep(*delay),
            Delivery::OnceShown(text) if poll(DEADLINE, || self.was_shown(text)) => {}
            Delivery::OnceShown(_) | Delivery::Never => return self.lock().hung.push(http),
            Delivery::Status(status) => {
                let error =
                    json!({"type": "error", "error": {"type": "api_error", "message": "refused by the script"}});
                return respond(http, *status, "application/json", error.to_string());
            }
        }
        let answer = Answer { request: &request, actions: &reply.actions, project, number, tokens };
        let events = match request.host {
            Host::Claude if !streams => vec![messages::whole(&answer)],
            Host::Claude => messages::events(&answer),
            Host::Codex => responses::events(&answer),
            Host::Gemini => vec![gemini::whole(&answer)],
            Host::Copilot => vec![completions::whole(&answer, streams)],
        };
        if !streams {
            return respond(http, 200, "application/json", events[0].to_string());
        }
        let frame = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        respond(http, 200, "text/event-stream", events.iter().map(frame).collect());
    }
}

impl State {
    fn next_reply(&mut self, request: &mut Request) -> Reply {
        let is_headless = |(caller, key, _): &(Caller, String, _)| {
            *caller == Caller::Headless && request.opening.contains(key.as_str())
        };
        if matches!(request.caller, Caller::Main | Caller::Side) && self.keyed.iter().any(is_headless) {
            request.caller = Caller::Headless;
        }
        let reply = match request.caller {
            Caller::Main => self.next_for_main(request),
            Caller::Compaction => Some(say("<summary>Some work was under way.</summary>")),
            Caller::Side => Some(say("{}")),
            Caller::Subagent | Caller::Headless => (self.keyed.iter_mut())
                .filter(|(caller, key, _)| *caller == request.caller && request.opening.contains(key.as_str()))
                .find_map(|(_, _, queue)| queue.pop_front()),
        };
        reply.unwrap_or_else(|| say("Done."))
    }

    fn next_for_main(&mut self, request: &Request) -> Option<Reply> {
        if std::mem::take(&mut self.must_wait)
            && let Some(agent) = responses::spawned(request)
        {
            return Some(tool(
                "multi_agent_v1.wait_agent",
                json!({"targets": [agent], "timeout_ms": DEADLINE.as_secs() * 1000}),
            ));
        }
        let reply = self.main.pop_front()?;
        let waits = reply.actions.iter().any(|action| matches!(action, Action::Spawn { wait: true, .. }));
        self.must_wait = waits && request.host == Host::Codex;
        Some(reply)
    }
}

fn respond(http: tiny_http::Request, status: u16, kind: &str, body: String) {
    let header = Header::from_bytes("content-type", kind).expect("a valid header");
    // The host may have been killed meanwhile.
    let _ = http.respond(Response::from_string(body).with_status_code(status).with_header(header));
}

/// The text in a piece of a request, a line for each string, without the wire's own labels.
fn prose(value: &Value) -> String {
    const LABELS: [&str; 9] =
        ["type", "role", "id", "call_id", "tool_use_id", "tool_call_id", "cache_control", "output_config", "name"];
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(prose).collect(),
        Value::Object(fields) => {
            fields.iter().filter(|(key, _)| !LABELS.contains(&key.as_str())).map(|(_, value)| prose(value)).collect()
        }
        _ => String::new(),
    }
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn names(tools: &Value) -> Vec<String> {
    list(tools).iter().map(|tool| string(&tool["name"])).collect()
}
