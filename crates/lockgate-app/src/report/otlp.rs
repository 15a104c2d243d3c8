//! Sending spans over OTLP/HTTP, as JSON. The store remembers which spans a destination has taken.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use lockgate_core::id::RunId;
use lockgate_core::redacted::Redacted;
use lockgate_core::text;
use lockgate_system::env;
use lockgate_system::progress::Progress;
use serde_json::{Value, json};
use ureq::http::{HeaderName, HeaderValue, Response, Uri};

use super::spans::{self, Span, Spans};
use crate::world::World;
use lockgate_system::files;
use lockgate_system::store::Query;

const PATH: &str = "/v1/traces";
const BATCH: usize = 500;
const DEADLINE: Duration = Duration::from_secs(30);
/// The seconds before each new try, where the endpoint is busy and does not say how long to wait.
const PAUSES: [u64; 3] = [1, 2, 4];
/// An endpoint that asks for a longer wait gets the spans with the next export.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Claude Code keeps OpenTelemetry's own variables from its hooks, so lockgate has one too.
const HEADER_VARIABLES: [&str; 3] =
    ["LOCKGATE_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OTEL_EXPORTER_OTLP_HEADERS"];

pub struct Destination {
    url: String,
    headers: Vec<(HeaderName, HeaderValue)>,
    agent: ureq::Agent,
}

impl Destination {
    /// `endpoint`, with the headers that the environment gives.
    pub fn new(endpoint: &str) -> Result<Self> {
        let (base, query) = endpoint.split_at(endpoint.find('?').unwrap_or(endpoint.len()));
        let url = format!("{}{PATH}{query}", base.trim_end_matches('/').trim_end_matches(PATH));
        let is_web = url.parse::<Uri>().is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        ensure!(is_web, "`{}` is no OTLP/HTTP endpoint. It begins with https:// or http://.", Redacted::new(base));
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, and the other provider is a long C build")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(ring);
        // A redirect would take the spans to an address that the user did not name.
        let config = ureq::Agent::config_builder().tls_config(tls.build()).max_redirects(0).http_status_as_error(false);
        Ok(Self { url, headers: headers()?, agent: config.timeout_global(Some(DEADLINE)).build().into() })
    }

    /// Its address, fit to show.
    pub fn name(&self) -> String {
        Redacted::new(self.url.split('?').next().unwrap_or_default()).into()
    }

    /// Sends the spans of the ledger, or of one run, that it has not taken; with `again`, all. Gives their number.
    pub fn send(&self, world: &World, run: Option<RunId>, again: bool) -> Result<usize> {
        // Other keys may open another project at the same address.
        let path = world.store.path("exported").join(text::digest(format!("{} {:?}", self.url, self.headers)));
        let (mut taken_file, mut taken) = (files::private::lock(&path)?, String::new());
        taken_file.read_to_string(&mut taken).with_context(|| format!("{} cannot be read", path.display()))?;
        let taken: HashSet<&str> = taken.lines().collect();
        let _progress = Progress::show(&format!("sending spans to {}", self.name()));
        let (mut spans, mut batch, mut sent) = (Spans::default(), Vec::new(), Ok(0));
        let is_due = |span: &Span| (again || !taken.contains(&*span.id)) && (run.is_none() || span.run == run);
        let mut flush = |batch: &mut Vec<Span>, sent: &mut Result<usize>| {
            if let Ok(before) = *sent {
                *sent = self.post(world, batch, &taken, &mut taken_file).map(|()| before + batch.len());
            }
            batch.clear();
        };
        world.store.ledger()?.each(&Query::default(), |seq, record| {
            batch.extend(spans.add(seq, &record).into_iter().filter(is_due));
            if batch.len() >= BATCH {
                flush(&mut batch, &mut sent);
            }
        })?;
        if !batch.is_empty() {
            flush(&mut batch, &mut sent);
        }
        sent.with_context(|| format!("{} did not take the spans", self.name()))
    }

    fn post(&self, world: &World, batch: &[Span], taken: &HashSet<&str>, taken_file: &mut File) -> Result<()> {
        let (version, project) = (env!("CARGO_PKG_VERSION"), super::project_name(world));
        let resource = [("service.name", "lockgate"), ("service.version", version), ("vcs.repository.name", &project)];
        let body = json!({"resourceSpans": [{
            "resource": {"attributes": spans::attributes(resource)},
            "scopeSpans": [{
                "scope": {"name": "lockgate", "version": version},
                "spans": batch.iter().map(Span::json).collect::<Value>(),
            }],
        }]});
        let mut response = self.post_until_free(&body.to_string())?;
        let (status, is_page) = (response.status(), response.body().mime_type() == Some("text/html"));
        let answer = response.body_mut().with_config().limit(1 << 16).read_to_string().unwrap_or_default();
        let said = if is_page { String::new() } else { text::line(&Redacted::new(&answer), 300) };
        // The protocol forbids sending a batch again that was taken in part, or was refused as bad data.
        if !is_page && (status.is_success() || status == 400) {
            let new = batch.iter().filter(|span| !taken.contains(&*span.id));
            taken_file.write_all(new.map(|span| format!("{}\n", span.id)).collect::<String>().as_bytes())?;
        }
        let hint = match status.as_u16() {
            400 if !is_page => ". Only `--again` sends these spans again",
            401 | 403 if self.headers.is_empty() => ". No credentials were sent: set LOCKGATE_OTLP_HEADERS",
            401 | 403 => &format!(". Check {}", header_variable().unwrap_or_default().0),
            _ => "",
        };
        ensure!(status.is_success(), "{}{hint}", format!("it answered {status} {said}").trim_end());
        ensure!(!is_page, "it answered with a web page, so it is no OTLP endpoint");
        let partial = &serde_json::from_str::<Value>(&answer).unwrap_or_default()["partialSuccess"];
        let rejected = partial["rejectedSpans"].to_string().trim_matches('"').parse().unwrap_or(0);
        ensure!(rejected == 0, "it rejected {}: {said}", text::count(rejected, "span"));
        Ok(())
    }

    /// Posts `body`, and again after each of the four answers by which the protocol asks for that.
    fn post_until_free(&self, body: &str) -> Result<Response<ureq::Body>> {
        let mut pauses = PAUSES.map(Duration::from_secs).into_iter();
        loop {
            let request = self.agent.post(&self.url).content_type("application/json");
            let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
            let response = request.send(body)?;
            let pause = pauses.next().filter(|_| matches!(response.status().as_u16(), 429 | 502..=504));
            match pause.map(|usual| retry_after(&response).unwrap_or(usual)) {
                Some(pause) if pause <= LONGEST_PAUSE => std::thread::sleep(pause),
                _ => return Ok(response),
            }
        }
    }
}

/// The wait that `response` asks for, in seconds or as a date.
fn retry_after(response: &Response<ureq::Body>) -> Option<Duration> {
    let asked = response.headers().get("retry-after")?.to_str().ok()?;
    asked.parse().ok().map(Duration::from_secs).or_else(|| {
        let date = jiff::fmt::rfc2822::parse(asked).ok()?.timestamp();
        Some(date.duration_since(env::now()).try_into().unwrap_or_default())
    })
}

/// The name and the value of the first variable for headers that is set.
fn header_variable() -> Option<(&'static str, String)> {
    HEADER_VARIABLES.into_iter().find_map(|name| Some((name, env::variable(name)?)))
}

/// The headers in OpenTelemetry's form: `name=value,name=value`, with the values percent-encoded.
fn headers() -> Result<Vec<(HeaderName, HeaderValue)>> {
    let Some((variable, list)) = header_variable() else { return Ok(Vec::new()) };
    let header = |pair: &str| {
        let (name, value) = pair.split_once('=')?;
        let value: Vec<u8> = percent_encoding::percent_decode_str(value.trim()).collect();
        Some((name.trim().parse().ok()?, HeaderValue::from_bytes(&value).ok()?))
    };
    // The mistake is not quoted, since it may be a key.
    let headers: Option<_> = list.split(',').filter(|pair| !pair.trim().is_empty()).map(header).collect();
    headers.ok_or_else(|| anyhow!("{variable} cannot be read. Write it as name=value,name=value."))
}
