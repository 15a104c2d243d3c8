//! What a command answers, and the one place that prints it and picks the exit code.

use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use lockgate_core::engine::Said;
use lockgate_core::facts::Error;
use lockgate_core::gate::Actor;
use lockgate_core::text;
use serde::Serialize;

use crate::call::Call;
use crate::world::World;

pub const UNMET: u8 = 10;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const NOTE: Style = AnsiColor::Yellow.on_default();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

#[derive(Debug, Default)]
pub struct Output {
    /// It may be styled with [`paint`]. A user's text goes in only through that, or through `text::printable`.
    pub text: String,
    /// What the agent is to do now. A typed command that has none is answered with no model call.
    pub to_agent: Option<String>,
    pub code: u8,
    /// The text is for a program, and is printed as it is.
    pub is_data: bool,
}

impl Output {
    pub fn styled(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::styled(text::printable(text.as_ref()))
    }

    pub fn data(text: String) -> Self {
        Self { text, is_data: true, ..Self::default() }
    }

    pub fn json(value: &impl Serialize) -> Result<Self> {
        Ok(Self::data(serde_json::to_string_pretty(value)?))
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

/// Prints a line now, for a command that takes a while. False once nobody is reading.
pub fn say(line: &str) -> bool {
    writeln!(anstream::stdout(), "{line}").is_ok()
}

pub fn explain(error: &anyhow::Error) -> String {
    text::printable(&format!("{error:#}"))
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
            let text = call.respell(&explain(&error));
            _ = writeln!(anstream::stderr(), "{} {}", paint(BAD, "lockgate:"), text.trim_start_matches("lockgate: "));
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
    let to_agent = output.to_agent.filter(|_| call.actor == Actor::Agent).map(|text| text::printable(&text));
    let text = [output.text].into_iter().chain(to_agent).collect::<Vec<_>>().join("\n\n");
    let text = text.trim_matches('\n');
    let written = match output.is_data {
        _ if text.is_empty() => Ok(()),
        true => writeln!(std::io::stdout(), "{text}"),
        false => writeln!(anstream::stdout(), "{}", call.respell(text)),
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => print(Err(error.into()), call),
        _ => output.code,
    }
}
