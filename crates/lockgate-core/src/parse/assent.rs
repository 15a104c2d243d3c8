//! Whether a prompt says yes in prose. That approves nothing: it only tells lockgate to name the command.

const YES: &str = "yes|yep|yeah|ok|okay|sure|lgtm|approve|approved|looks good|looks great|looks fine|looks right|sounds good|\
                   good to go|go ahead|go on|go for it|carry on|continue|proceed|do it|ship it|build it|start building|\
                   implement it|perfect|great|fine|agreed|👍";
const NO: &str = "not|no|don't|dont|isn't|doesn't|wait|before|first|why|what|how";
/// A longer prompt has more to say than yes.
const WORDS: usize = 25;

pub fn says_yes(prompt: &str) -> bool {
    let prompt = crate::text::clip(prompt, 400).to_lowercase().replace('’', "'");
    let words: Vec<&str> =
        prompt.split(|c: char| !c.is_alphanumeric() && !"'👍".contains(c)).filter(|word| !word.is_empty()).collect();
    let spaced = format!(" {} ", words.join(" "));
    let has = |phrases: &str| phrases.split('|').any(|phrase| spaced.contains(&format!(" {phrase} ")));
    (words.len() <= WORDS && has(YES) && !has(NO) && !prompt.contains('?')) || words == ["go"]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_yes_is_told_from_a_doubt() {
        for prompt in ["Looks good, go ahead", "LGTM", "ok 👍", "Go!", "Approved. Keep it small."] {
            assert!(says_yes(prompt), "{prompt}");
        }
        for prompt in
            ["Don’t go ahead yet", "Is it ok to skip mail?", "Add a section on tokens", "Great, but first fix it"]
        {
            assert!(!says_yes(prompt), "{prompt}");
        }
    }
}
