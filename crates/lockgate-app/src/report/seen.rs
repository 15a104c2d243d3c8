//! What a report shows of the running product: each scenario, before and after.

use base64::Engine;
use lockgate_core::app::{Fault, Sight, Tried, Verdict, Visited};
use lockgate_core::message::app as message;
use lockgate_core::text;

use super::Badge;
use super::prose::Prose;

#[derive(Default)]
pub struct Seen {
    pub summary: Prose,
    pub scenarios: Vec<Scenario>,
    /// Faults, and all that was not seen.
    pub notes: Vec<(Badge, Prose)>,
}

pub struct Scenario {
    /// The tasks that name it, or else its name.
    pub title: Prose,
    pub name: Prose,
    pub verdict: Badge,
    pub steps: Vec<Prose>,
    pub sides: Vec<Side>,
}

pub struct Side {
    pub when: &'static str,
    pub tone: &'static str,
    pub ending: Prose,
    /// A PNG in Base64. Empty where there is none, or it has been removed since.
    pub picture: String,
    pub page: Prose,
    pub text: Prose,
}

impl Seen {
    pub fn of(visited: &Visited) -> Self {
        let fault = |it: &Fault| {
            (if it.new { Badge::bad("new fault") } else { Badge::quiet("old fault") }, message::fault(it).into())
        };
        let unseen = message::for_the_person(visited)
            .into_iter()
            .map(|line| (Badge::note("not seen"), line.split_once(": ").map_or(&*line, |(_, rest)| rest).into()));
        Self {
            summary: message::clause(&visited.visit).into(),
            scenarios: visited.visit.scenarios.iter().map(|tried| Scenario::of(tried, visited)).collect(),
            notes: visited.visit.faults.iter().map(fault).chain(unseen).collect(),
        }
    }

    /// The steps and what was seen, for a reviewer to follow by hand.
    pub fn markdown(&self) -> Option<String> {
        let scenario = |it: &Scenario| {
            let steps: String =
                it.steps.iter().zip(1..).map(|(step, number)| format!("\n{number}. {}", step.markdown())).collect();
            let side = |side: &Side| {
                let shown = match side.page.is_empty() {
                    // An exchange is indented as code, which nothing in it can end.
                    true => text::printable(side.text.text())
                        .lines()
                        .take(12)
                        .fold("\n".to_owned(), |all, line| format!("{all}\n      {}", text::clip(line, 160))),
                    false => format!(" {}", Prose::from(text::line(side.text.text(), 200)).markdown()),
                };
                format!("\n- {}, it {}. It shows:{shown}", side.when, side.ending.markdown())
            };
            format!(
                "**{}** — {}\n{steps}\n{}",
                it.title.markdown(),
                it.verdict.word,
                it.sides.iter().map(side).collect::<String>()
            )
        };
        let notes: String = self
            .notes
            .iter()
            .take(20)
            .map(|(badge, what)| format!("- **{}** {}\n", badge.word, what.markdown()))
            .collect();
        let blocks: Vec<String> =
            self.scenarios.iter().take(20).map(scenario).chain((!notes.is_empty()).then_some(notes)).collect();
        (!blocks.is_empty()).then(|| format!("### In the running app\n\n{}", blocks.join("\n\n").trim_end()))
    }
}

impl Scenario {
    fn of(tried: &Tried, visited: &Visited) -> Self {
        let tasks: Vec<&str> =
            visited.tasks.iter().filter(|it| it.scenarios.contains(&tried.name)).map(|it| &*it.text).collect();
        let side = |when, sight: &Option<Sight>, picture: &Option<String>| {
            let bytes = picture.as_ref().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
            sight.as_ref().map(|sight| Side {
                when,
                tone: if sight.failure.is_some() { "bad" } else { "good" },
                ending: message::outcome(sight).into(),
                picture: base64::engine::general_purpose::STANDARD.encode(bytes),
                page: (&sight.page).into(),
                text: text::clip(&sight.text, 1500).into(),
            })
        };
        let word = message::word(tried.verdict);
        Self {
            title: if tasks.is_empty() { (&tried.name).into() } else { tasks.join("; ").into() },
            name: (&tried.name).into(),
            verdict: match tried.verdict {
                Verdict::Seen => Badge::good(word),
                Verdict::Failed | Verdict::Unnoticed => Badge::bad(word),
                Verdict::Unknown => Badge::note(word),
            },
            steps: tried.steps.iter().map(Prose::from).collect(),
            sides: [
                side("Before", &tried.before, &tried.pictures.before),
                side("After", &tried.after, &tried.pictures.after),
            ]
            .into_iter()
            .flatten()
            .collect(),
        }
    }
}
