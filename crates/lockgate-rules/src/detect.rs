//! Whether a prompt corrects the agent or asks for a feature, from cues in its opening words.
//!
//! A cue is a run of whole words, in lower case and without apostrophes. `^` is the start of the prompt, and `.` a
//! break between clauses. Each group counts once.

use crate::clean::{first_chars, own_words};
use crate::markdown::has;

const THRESHOLD: i32 = 3;

const CORRECTION: &[(i32, &str)] = &[
    // The agent is told what it did or left out.
    (
        4,
        "you forgot|you missed|you didnt|you did not|you havent|you have not|you never|you broke|you skipped|\
         you ignored|you left|you removed|you deleted|you still|you keep|you were supposed|you should have|\
         you shouldnt|you should not|youre not|you are not|you misunderstood|youve missed|youve broken|\
         youve forgotten|youre missing|you are missing|you dont need|why did you|why didnt you|why are you|\
         why would you|did you forget|dont think you|u forgot|u didnt|. forgot|^ forgot",
    ),
    // An earlier instruction is recalled.
    (
        4,
        "i said|i told you|i asked|i meant|i didnt ask|i did not ask|i didnt say|i didnt mean|i never asked|\
         i didnt want|i explicitly|i already told|not what i|like i said|how many times|we agreed",
    ),
    // A refusal opens the prompt.
    (
        3,
        "^ no|^ nope|^ nah|^ wrong|^ not|^ dont|^ do not|^ please dont|^ stop|^ never|^ ugh|^ wait . no|\
         ^ actually . no|^ actually no|^ hmm . no|^ almost|^ nein|^ non",
    ),
    // Work is to be taken back.
    (
        3,
        "^ revert|. revert|please revert|just revert|^ undo|. undo|please undo|roll back|put it back|change it back|\
         bring back|start over|step back",
    ),
    // The result is rejected.
    (
        3,
        "thats wrong|that is wrong|this is wrong|its wrong|is incorrect|thats incorrect|thats not|that is not|\
         this is not|this isnt|that isnt|not right|not correct|not quite|sound right|look right|looks wrong|\
         is broken|its broken|terrible|awful|horrible|wtf|no sense|dont like|dont love|not good|almost good|\
         almost there|only issue|only problem|the wrong",
    ),
    // The fault outlived a fix, or came with it.
    (
        3,
        "still doesnt|still does not|still not|still dont|still isnt|still no|still the same|still broken|still fails|\
         still failing|still wrong|still shows|still showing|still see|still seeing|still getting|still get|\
         still happens|still happening|still cant|still missing|still there|still has|still too|same error|\
         same issue|same problem|didnt work|did not work|didnt fix|didnt help|nothing changed|now its|but now|\
         now it doesnt|now it seems|got worse|even worse",
    ),
    (
        2,
        "doesnt work|does not work|not working|isnt working|doesnt seem|dont seem|no longer|nothing happens|\
         doesnt show|not showing|is missing|are missing",
    ),
    (1, "doesnt|isnt|didnt|does not|is not|its not|arent|wasnt|wont|. not"),
    (
        2,
        "it should|. should be|^ should be|shouldnt|should not|supposed to|should just|should only|you should|\
         should have",
    ),
    (
        2,
        "no need|dont need|do not need|not necessary|unnecessary|not needed|dont want|do not want|. dont|. do not|\
         . never|. stop",
    ),
    (
        2,
        "too much|too many|too big|too small|too long|too slow|too fast|too complex|too complicated|way too|its too|\
         is too|overkill|overengineered|weird|weirdly|ugly|wrong|broken|broke|worse",
    ),
    (2, "fuck|fucking|shit|damn|stupid|dumb|bro|dude|come on|seriously"),
    (1, "instead|rather than|just use"),
    (1, "but|however"),
    (1, "still|again|anymore"),
    (1, "it seems|it looks like|it feels|seems to|seems like"),
    // Openings that agree, ask or confess.
    (-2, "^ yes|^ yeah|^ how|^ what|^ is|^ are|^ does|^ do we|^ if|^ can we|^ which|^ where"),
    (
        -4,
        "no problem|no worries|^ no thanks|^ not sure|^ not bad|^ never mind|dont worry|^ no idea|^ dont forget|\
          my bad|my mistake|i forgot|dont understand",
    ),
];

/// Cues for languages that are written without spaces, found anywhere.
const UNSPACED: &str = "不对|错了|你忘|漏了|还是不|还是没|仍然|并不能|并没有|我说的是|我的意思是|不是这|不需要|改回|違う|違います|忘れて|直ってない|아니";

const BUILD: &str = "build|implement|create|add|develop|introduce|we need|i need|i want|id like";
const OPENING: &str = "^|^ please|^ lets|^ now|^ can you|^ could you|^ can we|^ help me|^ ok .|.|. please|. lets";
const FEATURE: &str = "feature|system|flow|workflow|module|dashboard|integration|portal|onboarding|checkout|billing|\
                       subscriptions|subscription|payments|refunds|authentication|notifications|invitations|crud|\
                       end to end|admin panel|users can|customers can|admins can|ability to|support for";
const SMALL: &str = "typo|comment|comments|log|logs|logging|test|tests|changelog|readme|docs|rename|flag|quick|tiny|\
                     small|commit|pr|branch|bug|fix";

/// The opening of `text` in the form that cues have.
fn normalised(text: &str) -> String {
    let mut out = String::from(" ^ ");
    let mut chars = first_chars(text, 400).chars().peekable();
    while let Some(c) = chars.next() {
        if c.is_alphanumeric() {
            out.extend(c.to_lowercase());
        } else if !matches!(c, '\'' | '’') {
            if !out.ends_with(' ') {
                out.push(' ');
            }
            let ends_clause =
                c == '\n' || (".,!?;:".contains(c) && chars.peek().is_none_or(|next| next.is_whitespace()));
            if ends_clause && !out.ends_with(". ") && !out.ends_with("^ ") {
                out.push_str(". ");
            }
        }
    }
    out + " "
}

fn any(text: &str, cues: &str) -> bool {
    cues.split('|').any(|cue| has(text, cue))
}

/// Whether `prompt`, as a host delivers it, is likely a person correcting the agent.
pub fn is_correction(prompt: &str) -> bool {
    own_words(prompt).is_some_and(|words| corrects(&words))
}

pub fn corrects(words: &str) -> bool {
    let text = normalised(words);
    let score: i32 = CORRECTION.iter().filter(|(_, cues)| any(&text, cues)).map(|(weight, _)| weight).sum();
    let bare_answer = text.split_whitespace().filter(|word| *word != ".").eq(["^", "no"]);
    (score >= THRESHOLD && !bare_answer) || (!text.is_ascii() && UNSPACED.split('|').any(|cue| text.contains(cue)))
}

pub fn asks_for_feature(words: &str) -> bool {
    let text = normalised(words);
    let opens = |verb: &str| OPENING.split('|').any(|opening| has(&text, &format!("{opening} {verb}")));
    let request = text.split(" . ").take(2).collect::<Vec<_>>().join(" . ") + " ";
    any(&text, FEATURE) && BUILD.split('|').any(|verb| has(&text, verb) && opens(verb)) && !any(&request, SMALL)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn corrections_are_told_from_other_prompts() {
        for prompt in [
            "You forgot the refund email again",
            "No, put it in the sidebar",
            "That’s not what I asked for",
            "The total STILL doesn't update",
            "Hm. Revert that and use the helper",
            "The badge doesn't show, it should be red",
            "不对，放在侧边栏",
        ] {
            assert!(is_correction(prompt), "{prompt}");
        }
        for prompt in [
            "Add a footer",
            "no",
            "No problem, go on",
            "Note that nothing is cached",
            "How does the retry work if it is not configured?",
            "I forgot to say that the port is 80",
            "Explain this:\n```\nyou forgot a semicolon\n```",
        ] {
            assert!(!is_correction(prompt), "{prompt}");
        }
    }

    #[test]
    fn features_are_told_from_small_requests() {
        for prompt in
            ["Add refunds to the shop", "Let's build an invitation flow", "I want users can export, end to end"]
        {
            assert!(asks_for_feature(prompt), "{prompt}");
        }
        for prompt in ["Add a footer", "Add a test for the checkout flow", "How did they build the billing module?"] {
            assert!(!asks_for_feature(prompt), "{prompt}");
        }
    }
}
