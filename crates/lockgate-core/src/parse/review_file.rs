//! `review.md`: the critic's report between two marks, and around them whatever people add.

use crate::redacted::Redacted;
use crate::text;

const BEGIN: &str = "<!-- Written by lockgate";
const END: &str = "<!-- Notes below this line are kept. The review above has the digest ";

/// The report of the critic `by`, with its marks.
pub fn section(by: &str, report: &Redacted) -> String {
    // A report that quotes the last one must not end early.
    let report = text::decode(report.trim().as_bytes()).replace(END, "<!-- ").replace('\u{fffd}', "?");
    let review = format!("{BEGIN} from the last message of {by}. Editing it changes nothing. -->\n\n{report}\n\n");
    format!("{review}{END}{} -->\n", digest(&review))
}

/// `file` with `section` in the place of the last one. None if it has none, or if someone has written inside it.
pub fn with_section(file: &str, section: &str) -> Option<String> {
    let (above, rest) = file.split_at(file.find(BEGIN)?);
    let (review, rest) = rest.split_once(END)?;
    let below = rest.strip_prefix(&digest(review))?.strip_prefix(" -->")?;
    Some([above, section, below.strip_prefix('\n').unwrap_or(below)].concat())
}

/// A formatter that changes only white space has added no note.
fn digest(review: &str) -> String {
    text::digest(review.split_whitespace().collect::<String>())[..8].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_around_a_review_stay_and_notes_inside_it_are_noticed() {
        let first = section("a critic", &Redacted::new("No cap."));
        let second = section("a critic", &Redacted::new(format!("It said:\r\n{first}")));
        assert_eq!(with_section(&format!("Mine\n{first}\nToo\n"), &second), Some(format!("Mine\n{second}\nToo\n")));
        assert_eq!(with_section(&second, &first).as_ref(), Some(&first));
        assert_eq!(with_section(&first.replace("No cap.", "No cap. It has one."), &second), None);
        assert_eq!(with_section("A review of my own", &second), None);
    }
}
