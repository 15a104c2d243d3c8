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
use ureq::http::{HeaderName, HeaderValue, Uri};

use super::spans::{self, Span, Spans};
use crate::world::World;
use lockgate_system::files;
use lockgate_system::store::Query;

const PATH: &str = "/v1/traces";
const BATCH: usize = 500;
const DEADLINE: Duration = Duration::from_secs(30);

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
        let request = self.agent.post(&self.url).content_type("application/json");
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let mut response = request.send(body.to_string())?;
        let (status, is_page) = (response.status(), response.body().mime_type() == Some("text/html"));
        let answer = response.body_mut().with_config().limit(1 << 16).read_to_string().unwrap_or_default();
        let hint = if matches!(status.as_u16(), 401 | 403) { ". Check OTEL_EXPORTER_OTLP_HEADERS" } else { "" };
        let said = if is_page { String::new() } else { text::line(&Redacted::new(&answer), 300) };
        ensure!(status.is_success(), "{}{hint}", format!("it answered {status} {said}").trim_end());
        ensure!(!is_page, "it answered with a web page, so it is no OTLP endpoint");
        // The protocol forbids sending a batch again that was taken in part.
        let new = batch.iter().filter(|span| !taken.contains(&*span.id));
        taken_file.write_all(new.map(|span| format!("{}\n", span.id)).collect::<String>().as_bytes())?;
        let partial = &serde_json::from_str::<Value>(&answer).unwrap_or_default()["partialSuccess"];
        let rejected = partial["rejectedSpans"].to_string().trim_matches('"').parse().unwrap_or(0);
        ensure!(rejected == 0, "it rejected {}: {said}", text::count(rejected, "span"));
        Ok(())
    }
}

/// The headers in OpenTelemetry's variables: `name=value,name=value`, with the values percent-encoded.
fn headers() -> Result<Vec<(HeaderName, HeaderValue)>> {
    let names = ["OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OTEL_EXPORTER_OTLP_HEADERS"];
    let Some((variable, list)) = names.into_iter().find_map(|name| Some((name, env::variable(name)?))) else {
        return Ok(Vec::new());
    };
    let header = |pair: &str| {
        let (name, value) = pair.split_once('=')?;
        let value: Vec<u8> = percent_encoding::percent_decode_str(value.trim()).collect();
        Some((name.trim().parse().ok()?, HeaderValue::from_bytes(&value).ok()?))
    };
    // The mistake is not quoted, since it may be a key.
    let headers: Option<_> = list.split(',').filter(|pair| !pair.trim().is_empty()).map(header).collect();
    headers.ok_or_else(|| anyhow!("{variable} cannot be read. Write it as name=value,name=value."))
}
