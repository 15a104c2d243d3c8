//! Plain requests to the apps, with their cookies.

use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

use lockgate_core::app::is_a_path;
use lockgate_core::app::scenario::Request;
use lockgate_core::project::path;
use lockgate_core::text;
use ureq::http;

/// The rest of a longer answer is not read.
const BODY_BYTES: u64 = 2 << 20;
const REDIRECTS: usize = 8;

#[derive(Default)]
pub struct Client {
    pub cookies: BTreeMap<String, String>,
}

pub struct Answer {
    pub status: u16,
    /// After any redirects.
    pub path: String,
    pub is_html: bool,
    pub body: String,
}

impl Client {
    /// Sends `request` to the app at `address`. A redirect within it is followed, unless that is what `request` expects.
    pub fn send(&mut self, address: &str, request: &Request, patience: Duration) -> Result<Answer, String> {
        let settings = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let agent: ureq::Agent = settings.timeout_global(Some(patience)).build().into();
        let mut request = request.clone();
        for _ in 0..REDIRECTS {
            let mut answer =
                agent.run(self.built(address, &request).map_err(|it| it.to_string())?).map_err(|it| it.to_string())?;
            let header =
                |name: &str| answer.headers().get(name).and_then(|it| it.to_str().ok()).unwrap_or_default().to_owned();
            let (status, location, kind) = (answer.status().as_u16(), header("location"), header("content-type"));
            let cookies = answer
                .headers()
                .get_all("set-cookie")
                .iter()
                .filter_map(|it| it.to_str().ok()?.split(';').next()?.split_once('='));
            self.cookies.extend(cookies.map(|(name, value)| (name.to_owned(), value.to_owned())));
            let is_followed =
                answer.status().is_redirection() && request.status.is_none_or(|it| !(300..400).contains(&it));
            match within(address, &request.path, &location).filter(|_| is_followed && !location.is_empty()) {
                Some(path) if [307, 308].contains(&status) => request.path = path,
                Some(path) => request = Request { headers: request.headers, ..Request::get(&path) },
                None => {
                    let mut bytes = Vec::new();
                    // A stream that never ends has given its status, and what it had at the deadline.
                    _ = answer.body_mut().as_reader().take(BODY_BYTES).read_to_end(&mut bytes);
                    return Ok(Answer {
                        status,
                        path: request.path,
                        is_html: kind.contains("html"),
                        body: text::decode(&bytes),
                    });
                }
            }
        }
        Err("it redirects without end".into())
    }

    fn built(&self, address: &str, request: &Request) -> http::Result<http::Request<Vec<u8>>> {
        let form = || request.form.iter().map(|(name, value)| format!("{}={}", encoded(name, ""), encoded(value, "")));
        let (kind, body) = match &request.json {
            Some(json) => (Some("application/json"), json.to_string()),
            None if request.form.is_empty() => (None, String::new()),
            None => (Some("application/x-www-form-urlencoded"), form().collect::<Vec<_>>().join("&")),
        };
        let cookies: Vec<String> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let mut headers = BTreeMap::from_iter(kind.map(|kind| ("content-type".to_owned(), kind.to_owned())));
        headers.extend((!cookies.is_empty()).then(|| ("cookie".into(), cookies.join("; "))));
        headers.extend(request.headers.iter().map(|(name, value)| (name.to_lowercase(), value.clone())));
        let url = format!("{address}{}", encoded(&request.path, "/?&=%:@+,;!$'()*[]"));
        let start = http::Request::builder().method(request.method.as_str()).uri(url);
        headers.iter().fold(start, |built, (name, value)| built.header(name, value)).body(body.into_bytes())
    }
}

/// The path to which `link` leads from the page at `from`, if that is in the app at `address`.
pub fn within(address: &str, from: &str, link: &str) -> Option<String> {
    let link = link.split('#').next().unwrap_or(link).replace("&amp;", "&");
    let link = link.strip_prefix(address).filter(|rest| rest.starts_with('/')).unwrap_or(&link);
    let page = from.split('?').next().unwrap_or(from);
    let has_a_scheme = link.split(['/', '?']).next().is_some_and(|start| start.contains(':'));
    match link.chars().next() {
        _ if has_a_scheme => None,
        Some('/') => is_a_path(link).then(|| link.to_owned()),
        None | Some('?') => Some(format!("{page}{link}")),
        Some(_) => {
            Some(format!("/{}{}", path::join(path::folder(page), link), if link.ends_with('/') { "/" } else { "" }))
                .filter(|it| is_a_path(it))
        }
    }
}

fn encoded(text: &str, kept: &str) -> String {
    let stays = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~".contains(byte) || kept.as_bytes().contains(byte);
    text.bytes().map(|byte| if stays(&byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_link_that_stays_in_the_app_is_followed() {
        let lead = |link| within("http://localhost:80", "/shop/cart?a=1", link).unwrap_or_default();
        let links = [
            "pay",
            "../a/",
            "?b=2#c",
            "http://localhost:80/a",
            "http://localhost:801/",
            "//example.com",
            "mailto:a",
            "/\\a",
        ];
        assert_eq!(links.map(lead), ["/shop/pay", "/a/", "/shop/cart?b=2", "/a", "", "", "", ""]);
    }
}
