use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;
use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value::StringValue;
use opentelemetry_proto::tonic::trace::v1::Span;
use serde_json::Value;

use super::{eventful, token};
use crate::support::{Shop, assert_has};

/// An OTLP/HTTP endpoint on loopback, which decodes with the protocol's own types.
struct Receiver {
    url: String,
    requests: mpsc::Receiver<(String, Vec<Span>)>,
}

impl Receiver {
    /// It gives these answers first, each a status and a body, and then takes everything.
    fn start(answers: &'static [(&str, &str)]) -> Self {
        let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let url = format!("http://{}/api/otel", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for (stream, (status, answer)) in
                listener.incoming().zip(answers.iter().chain([&("200 OK", "{}")].into_iter().cycle()))
            {
                let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
                while stream.read_line(&mut head).unwrap() > 2 {}
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
                let request: ExportTraceServiceRequest =
                    serde_json::from_reader(stream.by_ref().take(length.parse().unwrap())).unwrap();
                let scopes = request.resource_spans.into_iter().flat_map(|resource| resource.scope_spans);
                _ = sender.send((head, scopes.flat_map(|scope| scope.spans).collect()));
                let length = answer.len();
                write!(
                    stream.get_mut(),
                    "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{answer}"
                )
                .unwrap();
            }
        });
        Self { url, requests }
    }

    /// What has come since the last time.
    fn spans(&self) -> Vec<Span> {
        self.requests.try_iter().flat_map(|(_, spans)| spans).collect()
    }
}

fn attribute<'a>(span: &'a Span, key: &str) -> &'a str {
    match span.attributes.iter().find(|it| it.key == key).and_then(|it| it.value.as_ref()?.value.as_ref()) {
        Some(StringValue(text)) => text,
        _ => "",
    }
}

fn tree(spans: &[Span], parent: Option<&Span>, depth: usize) -> String {
    let is_child = |span: &&Span| {
        parent.map_or(span.parent_span_id.is_empty(), |it| {
            (&it.span_id, &it.trace_id) == (&span.parent_span_id, &span.trace_id)
        })
    };
    let lines = |span: &Span| {
        let error = if span.status.as_ref().unwrap().code == 2 { " (error)" } else { "" };
        let line = format!("{}{}{error} {}", "  ".repeat(depth), span.name, attribute(span, "lockgate.outcome"));
        format!("{}\n{}", line.trim_end(), tree(spans, Some(span), depth + 1))
    };
    spans.iter().filter(is_child).map(lines).collect()
}

#[test]
fn a_run_is_a_trace_of_steps_with_no_secret_in_it() {
    let (shop, receiver) = (Shop::new(), Receiver::start(&[]));
    let chat = eventful(&shop, |_| token());
    chat.end();
    shop.set_env("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Basic%20cGs6c2s=, x-version=4");
    assert_has(&shop.sh(&format!("lockgate export --otlp {}/", receiver.url)).ok(), "Sent ");
    let (head, spans) = receiver.requests.try_recv().unwrap();
    for line in [
        "POST /api/otel/v1/traces ",
        "content-type: application/json",
        "authorization: Basic cGs6c2s=\r",
        "x-version: 4\r",
    ] {
        assert_has(&head, line);
    }
    let tree = tree(&spans, None, 0);
    assert_eq!(tree.lines().count(), spans.len(), "a span has no parent");
    insta::assert_snapshot!(tree);
    for span in &spans {
        assert_eq!((span.trace_id.len(), span.span_id.len()), (16, 8));
        assert!(0 < span.start_time_unix_nano && span.start_time_unix_nano <= span.end_time_unix_nano);
        assert_eq!(attribute(span, "session.id"), chat.id);
        assert!(!format!("{span:?}").contains(&token()[4..]), "{span:?}");
    }
    let run = spans.iter().find(|span| span.name == "run refunds").unwrap();
    assert_has(attribute(run, "output.value"), "Waived: scan — [redacted");
}

#[test]
fn each_span_is_sent_once_and_never_changes() {
    let (shop, receiver) = (Shop::new(), Receiver::start(&[]));
    let send = |more: &str| shop.sh(&format!("lockgate export --otlp {}/v1/traces {more}", receiver.url)).ok();
    let chat = shop.reviewed();
    send("--run refunds");
    let mut spans = receiver.spans();
    assert!(spans.iter().all(|span| attribute(span, "lockgate.run") == "refunds" && span.name != "run refunds"));
    chat.released();
    send("");
    assert_has(&send(""), "nothing new");
    spans.extend(receiver.spans());
    let count = spans.len();
    let by_id =
        |spans: Vec<Span>| spans.into_iter().map(|span| (span.span_id.clone(), span)).collect::<BTreeMap<_, _>>();
    send("--again");
    let again = by_id(receiver.spans());
    assert_eq!((again.len(), again), (count, by_id(spans)));
}

#[test]
fn what_was_refused_is_sent_the_next_time() {
    let shop = Shop::new();
    let receiver = Receiver::start(&[
        ("401 Unauthorized", "no such key"),
        ("307 Temporary Redirect\r\nlocation: /elsewhere", ""),
        ("200 OK\r\ncontent-type: text/html", "<p>Welcome"),
        ("200 OK", r#"{"partialSuccess": {"rejectedSpans": "2", "errorMessage": "too old"}}"#),
    ]);
    shop.building();
    let send = || shop.sh(&format!("lockgate export --otlp {}", receiver.url));
    let mut batches = BTreeSet::new();
    for said in ["no such key. No credentials were sent", "307", "no OTLP endpoint", "rejected 2 spans"] {
        assert_has(&send().exits(1), said);
        batches.insert(receiver.spans().into_iter().map(|span| span.span_id).collect::<Vec<_>>());
    }
    assert_eq!(batches.len(), 1);
    assert_has(&send().ok(), "nothing new");
}

#[test]
fn a_busy_endpoint_is_tried_again_and_bad_data_never() {
    let shop = Shop::new();
    let receiver = Receiver::start(&[
        ("429 Too Many Requests\r\nretry-after: 3600", ""),
        ("500 Internal Server Error", ""),
        ("429 Too Many Requests\r\nretry-after: 0", ""),
        ("502 Bad Gateway\r\nretry-after: Sun, 06 Nov 1994 08:49:37 GMT", ""),
        ("503 Service Unavailable\r\nretry-after: 0", ""),
        ("429 Too Many Requests\r\nretry-after: 0", ""),
        ("504 Gateway Timeout", ""),
        ("400 Bad Request", "unknown field"),
    ]);
    shop.building();
    for (more, code, said, requests) in [
        ("", 1, "429", 1),
        ("", 1, "500", 1),
        ("", 1, "429", 4),
        ("", 1, "unknown field. Only `--again`", 2),
        ("", 0, "nothing new", 0),
        ("--again", 0, "Sent ", 1),
    ] {
        assert_has(&shop.sh(&format!("lockgate export --otlp {} {more}", receiver.url)).exits(code), said);
        assert_eq!(receiver.requests.try_iter().count(), requests, "{said}");
    }
}

#[test]
fn an_export_that_fails_in_the_background_is_told_once_with_the_variable_that_reaches_hooks() {
    let (shop, receiver) = (Shop::new(), Receiver::start(&[("401 Unauthorized", "")]));
    shop.put("lockgate.toml", &format!("[export]\nendpoint = \"{}\"\non_episode_end = true\n", receiver.url));
    shop.trusted().end();
    lockgate_testkit::wait_until("the export has failed", || shop.root.join(".git/lockgate/export-failure").exists());
    assert_has(
        &shop.chat().briefing.to_person,
        "401 Unauthorized. No credentials were sent: set LOCKGATE_OTLP_HEADERS",
    );
    receiver.spans();

    shop.set_env("LOCKGATE_OTLP_HEADERS", "x-key=7");
    let chat = shop.chat();
    assert!(!chat.briefing.to_person.contains("export"), "{}", chat.briefing.to_person);
    chat.end();
    assert_has(&receiver.requests.recv_timeout(Duration::from_secs(60)).unwrap().0, "x-key: 7\r");
}

#[test]
fn spans_go_only_where_a_person_said() {
    let (shop, receiver) = (Shop::new(), Receiver::start(&[]));
    let chat = shop.building();
    chat.shell(&format!("lockgate export --otlp {}", receiver.url)).exits(15);
    shop.put("lockgate.toml", &format!("[export]\nendpoint = \"{}\"\non_episode_end = true\n", receiver.url));
    assert_has(&shop.sh("lockgate export --otlp").exits(1), "Name the endpoint");
    assert_has(&shop.sh("lockgate export --otlp collector").exits(1), "begins with https://");
    let bad = shop.sh(&format!("OTEL_EXPORTER_OTLP_HEADERS=hunter2 lockgate export --otlp {}", receiver.url)).exits(1);
    assert!(bad.contains("name=value") && !bad.contains("hunter2"), "{bad}");
    assert_eq!(receiver.spans(), []);

    chat.typed("trust");
    chat.end();
    let (_, spans) = receiver.requests.recv_timeout(Duration::from_secs(60)).unwrap();
    assert!(spans.iter().any(|span| span.name == "episode"));
}

#[test]
fn json_lines_can_be_followed() {
    let shop = Shop::new();
    assert_eq!(shop.sh("lockgate export").ok(), "");
    let chat = shop.building();
    let lines = |more: &str| -> Vec<Value> {
        shop.sh(&format!("lockgate export {more}"))
            .ok()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    };
    let first = lines("");
    chat.held("Open tasks");
    let rest = lines(&format!("--after {}", first.last().unwrap()["seq"]));
    assert_eq!(rest.last().unwrap()["entry"]["cause"], "tasks");
    assert_eq!([first, rest].concat(), lines(""));
    assert_eq!(lines("--run refunds")[0]["entry"]["kind"], "started");
}
