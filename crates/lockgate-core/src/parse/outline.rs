//! The outline of a plan or a spec in free Markdown: its title, its goal and its steps.

use super::document;
use super::markdown::{self, Kind, Line};
use super::tasks::boxes::{self, Sign};
use crate::text;

/// The most bytes of a step's text.
const STEP_LIMIT: usize = 240;

/// A short heading with one of these words is about the work, and lists none of it.
const ASIDE: &str = "context background overview summary goal goals problem motivation verification verify testing \
                     validation risks questions notes assumptions alternatives considerations decisions findings scope \
                     criteria references critical reuse current requirements constraints rollback rollout";
const WORK: &str = "steps changes implementation tasks plan approach todo work";
const VERIFYING: &str = "verification verify testing";
/// The labels of headings that group steps.
const PHASES: &str = "phase part stage milestone";
/// A phase with one of these in its name is not to be built now.
const NOT_NOW: &str = "verification verify future optional later follow";
/// In a phase, an item or a heading with one of these labels says something about it, and is no step.
const ABOUT: &str = "files file estimate effort duration risk owner depends dependencies goal status";
/// The level of a line in bold that stands as a heading.
const BOLD: usize = 7;
const GOAL: &str = "goal goals context summary overview problem why objective";

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Aside,
    Work,
    Other,
}

/// The ways in which a plan lists its steps, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Box,
    /// With its level.
    NumberedHeading(usize),
    HeadingUnderWork(usize),
    NumberedUnderWork,
    Numbered,
    BulletUnderWork,
    Bullet,
}

/// The first heading, less a label such as `Plan:`.
pub fn title(text: &str) -> Option<String> {
    let lines = markdown::lines(text);
    let heading = lines.iter().find(|line| line.heading_level().is_some())?;
    let title = plain(&heading.prose);
    let is_label = |label: &&str| label.trim().to_lowercase().ends_with("plan");
    let title = title.split_once([':', '—']).filter(|(label, _)| is_label(label)).map_or(&*title, |(_, rest)| rest);
    (heading.heading_level() == Some(1) || section(title) == Section::Other).then(|| title.trim().to_owned())
}

/// The first paragraph under a heading such as `Goal`, or else of the document.
pub fn goal(text: &str) -> Option<String> {
    let lines = markdown::lines(text);
    let under = |word: &str| {
        let at = lines.iter().position(|line| line.heading_level() > Some(1) && has_word(&line.prose, word))?;
        let end = lines[at + 1..].iter().find(|line| line.heading_level().is_some()).map_or(text.len(), |it| it.offset);
        document::first_paragraph(text[lines[at].offset..end].split_once('\n')?.1)
    };
    GOAL.split(' ').find_map(under).or_else(|| document::first_paragraph(text))
}

/// The steps of a plan, if it has several. What it says under `Context`, `Verification` and the like is no step. A phase
/// that lists steps stands for those.
pub fn steps(text: &str) -> Vec<String> {
    let (lines, mut headings, mut found) = (markdown::lines(text), Vec::<(usize, Section)>::new(), Vec::new());
    // The level of the phase that a line is in, and what each phase lists.
    let (mut phase, mut phases) = (None, Vec::<(String, Vec<(Form, String)>)>::new());
    for (at, line) in lines.iter().enumerate() {
        let level = level_of(line);
        headings.retain(|(above, _)| level.is_none_or(|level| *above < level));
        phase.take_if(|phase| level.is_some_and(|level| level <= *phase));
        let within = headings.last().map_or(Section::Other, |(_, section)| *section);
        let step = match level {
            Some(level) => {
                let words = plain(&line.prose);
                let numbered = past_number(&words);
                let is_a_phase = phase.is_none() && numbered.is_some() && is_labelled(&words, PHASES);
                let own = match numbered.unwrap_or(&words) {
                    _ if level == 1 && at == 0 => Section::Other,
                    name if is_a_phase && name.split(' ').any(|word| has_word(word, NOT_NOW)) => Section::Aside,
                    _ if is_a_phase => Section::Other,
                    name if phase.is_some()
                        && has_word(name, ABOUT)
                        && section(name) != Section::Work
                        && numbered.is_none() =>
                    {
                        Section::Aside
                    }
                    name => section(name),
                };
                // `### Validation` under `## Changes` is a change.
                let may_step_aside = level == BOLD || is_a_phase || phase.is_some();
                let own =
                    if within == Section::Other || may_step_aside && own == Section::Aside { own } else { within };
                headings.push((level, own));
                match numbered {
                    _ if own == Section::Aside => None,
                    Some(name) if is_a_phase => {
                        phase = Some(level);
                        phases.push((name.to_owned(), Vec::new()));
                        continue;
                    }
                    Some(step) => Some((Form::NumberedHeading(level), step.to_owned())),
                    None => (within == Section::Work && level < BOLD).then_some((Form::HeadingUnderWork(level), words)),
                }
            }
            None if within == Section::Aside || line.is_quoted => None,
            None => item(text, &lines[at..], within == Section::Work),
        };
        let list = phase.and(phases.last_mut()).map_or(&mut found, |(_, listed)| listed);
        list.extend(step.filter(|(_, step)| step.contains(char::is_alphanumeric)));
    }
    let has_boxes = found.iter().filter(|(form, _)| *form == Form::Box).count() > 1;
    let of_phases: Vec<String> = phases.into_iter().flat_map(|(name, listed)| of_a_phase(name, listed)).collect();
    let steps = if of_phases.len() > 1 && !has_boxes { of_phases } else { surest(found) };
    steps.iter().map(|step| text::line(step, STEP_LIMIT)).collect()
}

/// A phase's boxes or headings where it has several, else all its items, else its own `name`.
fn of_a_phase(name: String, mut listed: Vec<(Form, String)>) -> Vec<String> {
    listed.retain(|(_, step)| {
        !step.split_once(':').is_some_and(|(label, _)| has_word(label, ABOUT) && !label.contains(' '))
    });
    let items = listed.extract_if(.., |(form, _)| *form >= Form::NumberedUnderWork).map(|(_, step)| step).collect();
    let rest = listed.iter().map(|(_, step)| step.clone()).collect();
    [surest(listed), items, rest].into_iter().find(|steps| !steps.is_empty()).unwrap_or(vec![name])
}

fn is_labelled(heading: &str, labels: &str) -> bool {
    has_word(heading.split(' ').next().unwrap_or_default(), labels)
}

/// The steps in the surest form of which there are several.
fn surest(mut found: Vec<(Form, String)>) -> Vec<String> {
    found.sort_by_key(|(form, _)| *form);
    let steps = found.chunk_by(|one, next| one.0 == next.0).find(|steps| steps.len() > 1).unwrap_or_default();
    steps.iter().map(|(_, step)| step.clone()).collect()
}

/// The list items and the lines of code under headings such as `Verification`. Code is given in backticks.
pub fn to_verify(text: &str) -> Vec<String> {
    let (lines, mut under, mut found) = (markdown::read(text).lines, None, Vec::new());
    for (at, line) in lines.iter().enumerate() {
        if let Some(level) = level_of(line) {
            let words = plain(&line.prose);
            let name = past_number(&words).unwrap_or(&words);
            let verifies = match is_labelled(&words, PHASES) {
                true => has_word(name, "verification verify"),
                false => section(name) == Section::Aside && (has_word(name, VERIFYING) || has_word(name, "test")),
            };
            under = under.filter(|above| *above < level).or(verifies.then_some(level));
        } else if under.is_some() && line.kind == Kind::Fenced {
            let code = line.raw.trim().trim_start_matches("$ ");
            found.extend(code.starts_with(|c: char| c.is_lowercase() || c == '.').then(|| format!("`{code}`")));
        } else if under.is_some() {
            // A test that is to be written is work, and nothing to try.
            found.extend(
                item(text, &lines[at..], false).map(|(_, item)| item).filter(|it| !is_labelled(it, "add write")),
            );
        }
    }
    found
}

fn level_of(line: &Line) -> Option<usize> {
    line.heading_level().or(is_bold_heading(line).then_some(BOLD))
}

/// The list item that the first of `lines` begins, if it may be a step.
fn item(text: &str, lines: &[Line], is_under_work: bool) -> Option<(Form, String)> {
    let (line, found) = (&lines[0], boxes::of(&lines[0]));
    let marker = text[..line.offset].rsplit('\n').next().unwrap_or_default();
    let form = match (&found, marker.contains(|c: char| c.is_ascii_digit()), is_under_work) {
        (Some(found), ..) if found.sign == Sign::Tick => return None,
        (Some(_), ..) => Form::Box,
        _ if line.item_of.is_none() || line.depth > 1 => return None,
        (_, true, true) => Form::NumberedUnderWork,
        (_, true, false) => Form::Numbered,
        (_, false, true) => Form::BulletUnderWork,
        (_, false, false) => Form::Bullet,
    };
    let wrapped = lines[1..].iter().take_while(|next| next.block == line.block && next.item_of.is_none());
    let first = &line.prose[found.map_or(0, |found| found.place.end)..];
    Some((form, plain(&wrapped.fold(first.to_owned(), |all, next| all + " " + &next.prose))))
}

fn is_bold_heading(line: &Line) -> bool {
    let inside = line.prose.trim_end_matches([':', ' ']).strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    line.depth == 0 && inside.is_some_and(|inside| !inside.contains("**"))
}

fn plain(words: &str) -> String {
    words.replace("**", "").trim().trim_end_matches(':').to_owned()
}

/// What follows `1.`, `Step 2:` or `Phase 3 —`.
fn past_number(heading: &str) -> Option<&str> {
    let is_label = |word: &str| has_word(word, "step task") || has_word(word, PHASES);
    let rest = heading.split_once(' ').filter(|(word, _)| is_label(word)).map_or(heading, |(_, rest)| rest);
    let past = rest.strip_prefix(|c: char| c.is_ascii_digit())?;
    let past = past.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    past.starts_with([' ', ':', ')']).then(|| past.trim_start_matches([' ', ':', ')', '-', '–', '—']))
}

fn has_word(heading: &str, words: &str) -> bool {
    let own: Vec<&str> = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    own.len() <= 4 && own.iter().any(|own| words.split(' ').any(|word| word.eq_ignore_ascii_case(own)))
}

fn section(heading: &str) -> Section {
    // `Add input validation` is work, whatever its last word.
    let is_task = is_labelled(heading, "add update remove write fix create use");
    match () {
        () if is_task => Section::Other,
        () if has_word(heading, ASIDE) || heading.eq_ignore_ascii_case("test plan") => Section::Aside,
        () if has_word(heading, WORK) => Section::Work,
        () => Section::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_found_however_a_plan_lists_them() {
        const AROUND: &str = "# Plan: Refunds\n\n## Context\n\nPeople ask.\n\n1. One fact\n2. Another\n\nSTEPS\n\n\
                              ## Verification\n\n1. Run it\n2. Look\n- [ ] Try it\n- [ ] Again\n\n## Out of scope\n\n- A\n- B\n";
        for listed in [
            "## Refund\n\n- [x] Read the code\n- [ ] Cap it\n- [ ] Mail `it`",
            "## Steps\n\n1. **Cap** it:\n   - in `a.py`\n   - in `b.py`\n2. Mail\n   `it`",
            "## Changes\n\n### 1. Cap it\n\n- a\n- b\n- c\n\n### 2) Mail `it`\n\n```\n### 3. No\n```",
            "## Step 1: Cap it\n\n1. a\n2. b\n\n## Step 2 — Mail `it`\n\n## Step 3: Verify",
            "## Implementation\n\n### Cap it\n\nText.\n\n### Mail `it`\n\n## Files\n\n- a.py\n- b.py",
            "## Approach\n\n**Step 1: Cap it**\n\n- a\n- b\n\n**Step 2: Mail `it`**",
            "## Phase 1: Backend\n\n- Cap it\n\n### Success criteria\n\n- a\n- b\n\n## Phase 2: Mail `it`\n\nText.",
            "## Phase 1: Cap it\n\nText.\n\n- Risk: low\n\n**Files:**\n\n- a.py\n\n## Phase 2: Testing\n\n- Mail `it`\n\n## Phase 3 (optional)\n\n- a",
            "## Phase 1: All\n\n1. Cap it\n\nAlso:\n\n- Mail `it`",
            "## Steps\n\n- Cap it\n- Mail `it`\n\n## Rollout\n\n### Stage 1: Staging\n\n- a\n\n### Stage 2: All\n\n- b",
            "## Plan\n\n### Phase 1: All\n\n#### 1.1 Cap it\n\n- a\n- b\n\n#### 1.2 Mail `it`",
            "## Steps\n\n**Phase 1: Backend**\n\n1. Cap it\n   - a\n\n**Phase 2: UI**\n\n2. Mail `it`",
            "## Files\n\n- a.py\n- b.py\n\n## Changes\n\n* Cap it\n* Mail `it`",
        ] {
            for plan in [AROUND.replace("STEPS", listed), AROUND.replace("STEPS", listed).replace('\n', "\r\n")] {
                assert_eq!(steps(&plan), ["Cap it", "Mail `it`"], "{listed}");
                assert_eq!((title(&plan).unwrap(), goal(&plan).unwrap()), ("Refunds".into(), "People ask.".into()));
            }
        }
        assert!(steps(&AROUND.replace("STEPS", "## Steps\n\n1. Fix the typo")).is_empty());
        assert_eq!(to_verify(AROUND), ["Run it", "Look", "Try it", "Again"]);
        assert_eq!(to_verify("## Test plan\n\n```sh\n# all\n$ make e2e\n```\n\n## Add tests\n\n- One"), ["`make e2e`"]);
        assert_eq!(steps("1. Cap it\n2. Mail it"), ["Cap it", "Mail it"]);
    }

    #[test]
    fn no_text_breaks_it() {
        crate::parse::for_any_text(&["# ", "## Goal", "**", "1. ", "- [ ] ", "Step 2:", "é"], |text| {
            assert!(steps(text).len() != 1 && title(text).is_none_or(|title| !title.contains('\n')));
            goal(text);
            to_verify(text);
        });
    }
}
