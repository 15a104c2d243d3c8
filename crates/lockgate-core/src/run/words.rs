//! What a person said about a run, in their own words. This is a stored format.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Words {
    pub occasion: Occasion,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Occasion {
    /// A prompt that led to the run.
    Request,
    Approval,
    Rejection,
    /// A rejection that answers the critic's failing verdict.
    Answer,
}
