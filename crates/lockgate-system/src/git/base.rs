//! The branch that work goes into, where nobody names one.

use super::Repo;

const TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];

impl Repo {
    /// The remote's default branch, or else the first of the usual trunks: a remote's before a local one.
    pub fn default_base(&self) -> Option<String> {
        let remote = |name: &str| ["origin", "upstream"].map(|remote| format!("refs/remotes/{remote}/{name}"));
        let wanted: Vec<String> = (std::iter::once("HEAD").chain(TRUNKS).flat_map(remote))
            .chain(TRUNKS.map(|name| format!("refs/heads/{name}")))
            .collect();
        let mut arguments = vec!["for-each-ref", "--format=%(refname) %(symref)"];
        arguments.extend(wanted.iter().map(String::as_str));
        let found = self.text(&arguments).ok()?;
        let target = |name: &String| {
            let mut words =
                found.lines().map(str::split_whitespace).find(|words| words.clone().next() == Some(name))?;
            words.next_back()?.splitn(3, '/').nth(2).map(String::from)
        };
        wanted.iter().find_map(target)
    }
}
