//! Test results, plans, settings and people's own text, as they really come.

mod init;
mod peoples_text;
mod plans;
mod results;
mod secrets;
mod settings;

use crate::support::Shop;

/// A shop whose trusted checks are these lines of `[checks]`.
fn with_checks(checks: &str, files: &[(&str, &str)]) -> Shop {
    let shop = Shop::new();
    files.iter().for_each(|(path, text)| shop.put(path, text));
    shop.put("lockgate.toml", &format!("[checks]\n{checks}\n"));
    shop.commit();
    shop.sh("lockgate trust").ok();
    shop
}
