//! What a pull request's reviews accept. They are no part of the change, so no edit of it can write one.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::item::{Acceptance, ID_LENGTH};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    author: Option<Account>,
    editor: Option<Account>,
    author_can_push_to_repository: bool,
    state: String,
    body: String,
}

#[derive(Deserialize)]
struct Account {
    login: String,
    #[serde(rename = "__typename")]
    kind: Option<String>,
}

/// Reads the pages of GitHub's answer to `.github/action/reviews.graphql`.
pub fn acceptances(pages: &str) -> Result<Vec<Acceptance>> {
    let mut found = Vec::new();
    for page in serde_json::Deserializer::from_str(pages).into_iter::<Value>() {
        let pull = &page?["data"]["repository"]["pullRequest"];
        ensure!(pull.is_object(), "it has no data.repository.pullRequest");
        for review in Vec::<Review>::deserialize(&pull["reviews"]["nodes"])? {
            let Some(by) = review.reviewer().filter(|login| pull["author"]["login"] != *login) else { continue };
            found.extend(review.body.lines().flat_map(|line| accepted(line, by)));
        }
    }
    Ok(found)
}

impl Review {
    /// Its author, if that is a person who may push and these are still their words: anyone who may push can edit them.
    fn reviewer(&self) -> Option<&str> {
        let author = self.author.as_ref().filter(|it| it.kind.as_deref() == Some("User"))?;
        let stands = ["APPROVED", "COMMENTED", "CHANGES_REQUESTED"].contains(&&*self.state);
        let is_own = self.editor.as_ref().is_none_or(|editor| editor.login == author.login);
        (stands && is_own && self.author_can_push_to_repository).then_some(&author.login)
    }
}

/// Reads `lockgate accept ID… WHY`. A line that only quotes or mentions this accepts nothing.
fn accepted(line: &str, by: &str) -> Vec<Acceptance> {
    let is_id = |word: &&str| word.len() == ID_LENGTH && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let words: Vec<&str> = line.split_whitespace().collect();
    let bare: Vec<&str> = words.iter().map(|word| word.trim_matches(['`', ',', ':', '.'])).collect();
    let ["lockgate" | "Lockgate", "accept", rest @ ..] = &bare[..] else { return Vec::new() };
    let ids: Vec<&str> = rest.iter().copied().take_while(is_id).collect();
    let why = words[2 + ids.len()..].join(" ");
    ids.into_iter().map(|id| Acceptance { id: id.into(), by: by.into(), why: why.clone() }).collect()
}
