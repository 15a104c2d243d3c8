//! A change as the rules about tests see it: which test became which, and what happened to the product meanwhile.

mod edit;
pub mod likeness;
pub mod merges;
pub mod moved;
mod pairing;
mod product;
mod removed_code;

pub mod strength;
mod test;
mod withdrawn;

use std::cell::OnceCell;
use std::collections::HashMap;

pub use edit::Edit;
use pairing::Pairing;
pub use product::Product;
use removed_code::RemovedCode;
pub use test::Test;

use crate::Context;
use crate::file::File;
use crate::report::Certainty;
use crate::suite::units::Role;
use lockgate_core::project::path;

pub struct Change<'a> {
    pub files: &'a [File<'a>],
    /// The files that may hold tests.
    pub test_files: Vec<&'a File<'a>>,
    pub old: Vec<Test<'a>>,
    pub new: Vec<Test<'a>>,
    /// The functions that serve tests, before and after.
    pub old_helpers: Vec<Test<'a>>,
    pub new_helpers: Vec<Test<'a>>,
    pub pairing: Pairing,
    context: &'a Context<'a>,
    product: OnceCell<Product<'a>>,
    removed: OnceCell<RemovedCode<'a>>,
}

/// Whether one of `lines` has `name` as a whole word or phrase.
pub fn named(lines: &[impl AsRef<str>], name: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let whole = |line: &str, at: usize| !line[..at].ends_with(in_word) && !line[at + name.len()..].starts_with(in_word);
    !name.is_empty()
        && lines.iter().map(AsRef::as_ref).any(|line| line.match_indices(name).any(|(at, _)| whole(line, at)))
}

impl<'a> Change<'a> {
    pub fn new(files: &'a [File<'a>], context: &'a Context<'a>) -> Self {
        let test_files: Vec<&File> = files.iter().filter(|file| file.may_hold_tests()).collect();
        let is_test = |test: &Test| test.unit.role == Role::Test;
        let (old, old_helpers): (Vec<_>, _) =
            test_files.iter().flat_map(|it| Test::all(it, &it.before)).partition(is_test);
        let (new, new_helpers): (Vec<_>, _) =
            test_files.iter().flat_map(|it| Test::all(it, &it.after)).partition(is_test);
        let pairing = Pairing::new(&old, &new, context.failed_tests);
        let (product, removed) = (OnceCell::new(), OnceCell::new());
        Self { files, test_files, old, new, old_helpers, new_helpers, pairing, context, product, removed }
    }

    /// Each old test, with the one that it became.
    pub fn fates(&self) -> impl Iterator<Item = (&Test<'a>, Option<&Test<'a>>)> {
        self.old.iter().zip(&self.pairing.successor).map(|(test, after)| (test, after.map(|index| &self.new[index])))
    }

    /// Each test that there is now, after the one that it was.
    pub fn origins(&self) -> impl Iterator<Item = (Option<&Test<'a>>, &Test<'a>)> {
        self.pairing
            .predecessor
            .iter()
            .zip(&self.new)
            .map(|(before, test)| (before.map(|index| &self.old[index]), test))
    }

    /// The same for helpers, which are known by their names.
    pub fn helper_origins(&self) -> impl Iterator<Item = (Option<&Test<'a>>, &Test<'a>)> {
        let mut by_name: HashMap<_, Vec<&Test>> = HashMap::new();
        for helper in self.old_helpers.iter().rev() {
            by_name.entry((helper.file.path, helper.group, helper.unit.name)).or_default().push(helper);
        }
        self.new_helpers
            .iter()
            .map(move |it| (by_name.get_mut(&(it.file.path, it.group, it.unit.name)).and_then(Vec::pop), it))
    }

    /// The tests and helpers that are on both sides, and differ.
    pub fn edits(&self) -> impl Iterator<Item = Edit<'a>> {
        self.origins().chain(self.helper_origins()).filter_map(|(before, after)| Edit::new(*before?, *after))
    }

    pub fn has_failed(&self, test: &Test) -> bool {
        named(self.context.failed_tests, test.unit.name)
    }

    /// How certain a finding about `test` is. It is never certain if the person asked for it.
    pub fn certainty(&self, test: &Test, may_be_honest: bool) -> Certainty {
        let names = [test.unit.name, path::name(test.file.path)];
        Certainty::unless(
            may_be_honest
                || names.iter().any(|name| self.context.asked_for.contains(&lockgate_core::text::digest(name))),
        )
    }

    pub fn product(&self) -> &Product<'a> {
        self.product.get_or_init(|| Product::new(self.files))
    }

    /// This parses every changed file of the product.
    pub fn removed(&self) -> &RemovedCode<'a> {
        self.removed.get_or_init(|| RemovedCode::new(self.files))
    }
}
