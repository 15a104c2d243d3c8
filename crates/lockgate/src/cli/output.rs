//! What a command answers, and the one place that prints it and picks the exit code.

use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use lockgate_core::command::Actor;
use lockgate_core::facts::Error;
use lockgate_core::redacted::Redacted;
use lockgate_core::text;
use lockgate_engine::Said;
use serde::Serialize;

use lockgate_app::call::Call;
use lockgate_app::world::World;

pub const UNMET: u8 = 10;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const NOTE: Style = AnsiColor::Yellow.on_default();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

#[derive(Debug, Default)]
pub struct Output {
    pub text: Redacted,
    /// What the agent is to do now. A typed command that has none is answered with no model call.
    pub to_agent: Option<String>,
    pub code: u8,
    /// The text is for a program, and is printed as it is.
    pub is_data: bool,
}

impl Output {
    /// A user's text goes into `text` only through [`paint`], or through `text::printable`.
    pub fn styled(text: String) -> Self {
        Self { text: redact_styled(&text), ..Self::default() }
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::styled(text::printable(text.as_ref()))
    }

    pub fn data(text: String) -> Self {
        Self::exactly(Redacted::new(text))
    }

    pub fn json(value: &impl Serialize) -> Result<Self> {
        Ok(Self::exactly(Redacted::pretty_json(serde_json::to_value(value)?)))
    }

    pub fn json_lines(values: impl IntoIterator<Item = impl Serialize>) -> Self {
        Self::exactly(Redacted::lines(values.into_iter().map(|value| Redacted::json(serde_json::json!(value)))))
    }

    fn exactly(text: Redacted) -> Self {
        Self { text, is_data: true, ..Self::default() }
    }

    /// The engine's answer, with what went wrong beside it.
    pub fn said(said: Said, world: &World) -> Self {
        let lines: Vec<String> = [said.text].into_iter().chain(world.warnings.take()).collect();
        Self { to_agent: said.to_agent, ..Self::plain(lines.join("\n")) }
    }

    /// The same, with exit code 10 unless `is_met`.
    pub fn met_if(self, is_met: bool) -> Self {
        Self { code: if is_met { 0 } else { UNMET }, ..self }
    }
}

/// `text` in `style`, with nothing else in it that a terminal would act on.
pub fn paint(style: Style, text: impl AsRef<str>) -> String {
    format!("{style}{}{style:#}", text::printable(text.as_ref()))
}

pub fn redact_styled(text: &str) -> Redacted {
    Redacted::styled(text, &anstream::adapter::strip_str(text).to_string())
}

/// Prints a line now, for a command that takes a while. False once nobody is reading.
pub fn say(line: &str) -> bool {
    writeln!(anstream::stdout(), "{}", redact_styled(line)).is_ok()
}

pub fn explain(error: &anyhow::Error) -> String {
    text::printable(&Redacted::new(format!("{error:#}")))
}

/// Whether the system would not let a file be written.
fn is_forbidden(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<std::io::Error>());
    causes.any(|cause| matches!(cause.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied))
}

pub fn print(result: Result<Output>, call: &Call) -> u8 {
    let output = match result {
        Ok(output) => output,
        Err(error) => {
            let text = call.wording().spell(&explain(&error));
            _ = writeln!(
                anstream::stderr(),
                "{} {}",
                paint(BAD, "lockgate:"),
                text.trim_start_matches(lockgate_core::message::PREFIX)
            );
            if let Some(advice) = call.host.and_then(|host| host.way_out_of_sandbox()).filter(|_| is_forbidden(&error))
            {
                _ = writeln!(anstream::stderr(), "{advice}");
            }
            return match error.downcast_ref() {
                Some(Error::Unmet(_)) => UNMET,
                Some(Error::Refused(_)) => 15,
                _ => 1,
            };
        }
    };
    let to_agent =
        output.to_agent.filter(|_| call.actor == Actor::Agent).map(|text| text::printable(&Redacted::new(text)));
    let text = [output.text.into()].into_iter().chain(to_agent).collect::<Vec<_>>().join("\n\n");
    let text = text.trim_matches('\n');
    let written = match output.is_data {
        _ if text.is_empty() => Ok(()),
        true => writeln!(std::io::stdout(), "{text}"),
        false => writeln!(anstream::stdout(), "{}", call.wording().spell(text)),
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => print(Err(error.into()), call),
        _ => output.code,
    }
}
