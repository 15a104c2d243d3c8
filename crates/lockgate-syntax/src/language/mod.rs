//! The languages that have a grammar. Each has one file, with how its tests and its functions are written.

mod csharp;
pub(crate) mod go;
pub(crate) mod java;
pub(crate) mod javascript;
mod kotlin;
mod php;
pub(crate) mod python;
mod ruby;
pub(crate) mod rust;
mod testing;

pub use testing::{Patterns, Testing};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    CSharp,
    Go,
    Java,
    /// With JSX.
    JavaScript,
    Kotlin,
    Php,
    Python,
    Ruby,
    Rust,
    /// TypeScript with JSX, which has a grammar of its own.
    Tsx,
    TypeScript,
}

impl Language {
    /// The language of the file at `path`, going by its extension. Folders are separated by `/`.
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "cs" => Self::CSharp,
            "go" => Self::Go,
            "java" => Self::Java,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "kt" => Self::Kotlin,
            "php" => Self::Php,
            "py" => Self::Python,
            "rb" => Self::Ruby,
            "rs" => Self::Rust,
            "tsx" => Self::Tsx,
            "ts" | "mts" | "cts" => Self::TypeScript,
            _ => return None,
        })
    }

    pub fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Kotlin => tree_sitter_kotlin_ng::LANGUAGE,
            Self::Php => tree_sitter_php::LANGUAGE_PHP,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        }
        .into()
    }
}
