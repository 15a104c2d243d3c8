//! A scratch copy that is in use: locked, made equal to its plan before each run, and tidied at the end.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant, SystemTime};

use lockgate_core::config::{self, ScratchSettings};
use lockgate_system::process::{self, Ended, Mask, Program, is_env_file};
use lockgate_system::{env, files, platform};

use crate::confine::{self, Account, Refusal, Rules};
use crate::disk::{self, Manifest};
use crate::helper::Role;
use crate::inputs::{self, Outside};
use crate::mirror::Mirror;
use crate::place::{self, CACHE, COPY, MANIFEST, REPORTS};
use crate::plan::{self, File, Folder, Kind, Node, Packages};
use crate::{Overlay, Setup};

/// Builds and caches that have grown past this are removed at the end.
const BUILD_BYTES: u64 = 10 << 30;

pub struct Scratch {
    /// The user's worktree.
    pub original: PathBuf,
    /// Its copy.
    pub root: PathBuf,
    /// A folder for what one run reports. Showing the copy empties it.
    pub reports: PathBuf,
    /// A folder for a tool's cache, which stays.
    pub cache: PathBuf,
    /// For the files that a run has written.
    pub mask: Mask,
    folder: PathBuf,
    /// It is emptied for each run.
    pub(crate) temporary: PathBuf,
    pub(crate) mirror: Mirror,
    /// The user's home.
    pub(crate) home: Option<PathBuf>,
    pub(crate) settings: ScratchSettings,
    lockgate: PathBuf,
    plan: Folder,
    manifest: Manifest,
    /// The links that lead out of the copy, each with its target.
    links_out: Vec<(PathBuf, PathBuf)>,
    /// The targets of those that runs have followed.
    followed: BTreeSet<PathBuf>,
    /// It is there from the first time that the copy is shown.
    janitor: Option<Child>,
    lock: fs::File,
}

pub struct Job<'a> {
    /// For `sh`, which starts at the top of the copy. Paths in it are the copy's.
    pub script: &'a str,
    /// Where it does its work, relative to the worktree.
    pub folder: &'a str,
    /// The files in which the product changed.
    pub changed: &'a [String],
    pub variables: &'a [(OsString, OsString)],
    pub deadline: Duration,
}

pub struct Ran {
    /// Its `stdout` has both of its streams, masked. It has no status if it was stopped for its memory, too.
    pub ended: Ended<String>,
    pub refusals: Vec<Refusal>,
}

impl Scratch {
    /// Plans the copy, and waits until `deadline` for others to finish with it. `venv` is a Python environment that
    /// the commands use. It fails where code cannot be confined, unless the settings do without.
    pub fn open(setup: &Setup, venv: Option<&Path>, deadline: Instant) -> io::Result<Self> {
        files::private::make_folder(setup.folder).map_err(io::Error::other)?;
        let original = dunce::canonicalize(setup.root)?;
        let folder = dunce::canonicalize(setup.folder)?;
        if folder.starts_with(&original) {
            return Err(io::Error::other("lockgate's data folder is inside the repository"));
        }
        if setup.settings.confine
            && let Some(why) = crate::why_unconfined(setup.lockgate)
        {
            let message = format!("code cannot be confined here: {why}; `lockgate doctor` says more");
            return Err(io::Error::new(io::ErrorKind::Unsupported, message));
        }
        let lock = place::lock(&folder, deadline)?;
        let outer_venv = venv.filter(|venv| !venv.starts_with(&original) && venv.join("pyvenv.cfg").is_file());
        let copied = [Some(&*original), outer_venv].into_iter().flatten().map(Path::to_owned).collect();
        let mirror = Mirror { top: folder.join(COPY), copied };
        let home = env::home().ok().filter(|home| cfg!(unix) && home.is_absolute() && home.parent().is_some());
        let plan = plan::make(&mirror, setup.files, home.as_deref())?;
        Ok(Self {
            root: mirror.of(&original),
            reports: folder.join(REPORTS),
            cache: folder.join(CACHE),
            temporary: PathBuf::new(),
            mask: mask(&plan, &original, setup.settings),
            links_out: inputs::links_out(&plan, &mirror.top),
            plan,
            manifest: Manifest::load(&folder.join(MANIFEST)),
            settings: setup.settings.clone(),
            lockgate: setup.lockgate.to_owned(),
            followed: BTreeSet::new(),
            janitor: None,
            original,
            folder,
            mirror,
            home,
            lock,
        })
    }

    /// `text` with the paths of the worktree and of its Python environment replaced by the copy's.
    pub fn redirect(&self, text: &str) -> String {
        self.mirror.redirect(text)
    }

    /// Has the worktree's files at `paths` written anew when the copy is next shown.
    pub fn renew(&mut self, paths: &[String]) {
        for path in paths.iter().map(|path| self.original.join(platform::name_path(path))) {
            if let Some(Node::File(file)) = self.plan.get(&path).cloned() {
                let stamp = plan::hash((file.stamp, SystemTime::now()));
                self.plan.set(&path, Some(Node::File(plan::File { stamp, ..file })));
            }
        }
    }

    /// Makes the copy the worktree with `overlay` on top, whatever an earlier run did to it.
    pub fn show(&mut self, overlay: &Overlay) -> io::Result<()> {
        if self.janitor.is_none() {
            // It shares the lock, so nothing else uses the copy until it is done.
            let janitor = Role::Janitor.program(&self.lockgate).arg(&self.folder).current_dir(&self.folder);
            self.janitor = Some(janitor.start(Stdio::piped(), self.lock.try_clone()?.into(), Stdio::null())?);
            self.temporary = place::make_temporary(&self.folder, &self.original)?;
        }
        for folder in [&self.temporary, &self.reports] {
            Manifest::default().make_equal(folder, &Folder::default())?;
        }
        fs::create_dir_all(&self.cache)?;
        self.manifest.make_equal(&self.mirror.top, &self.plan.with(&self.original, overlay))
    }

    /// The paths of the files that the copy has although git ignores them, less the packages.
    pub fn ignored(&self) -> Vec<String> {
        let (mut found, Some(Node::Folder(project))) = (Vec::new(), self.plan.get(&self.original)) else {
            return Vec::new();
        };
        project.walk(Path::new(""), Packages::Skipped, &mut |folder, name, node| {
            if matches!(node, Node::File(File { kind: Kind::Private, .. }) | Node::Link(_)) {
                found.push(folder.join(name).to_string_lossy().replace('\\', "/"));
            }
        });
        found
    }

    /// Runs `job` on what the copy shows.
    pub fn run(&mut self, job: &Job) -> io::Result<Ran> {
        self.run_until(job, || false)
    }

    /// As [`Self::run`], and stops it early once `should_stop` says so.
    pub fn run_until(&mut self, job: &Job, should_stop: impl FnMut() -> bool) -> io::Result<Ran> {
        if !process::has_sh() {
            return Err(io::Error::other("it needs the `sh` of Git for Windows"));
        }
        let program = match self.settings.confine {
            true => confine::confined(&self.lockgate, &self.rules()?, job.script)?,
            false => Program::shell_after("exec 2>&1\n", job.script).tied(),
        };
        let ended = program.current_dir(&self.root).envs(self.environment(job)).run_until(job.deadline, should_stop)?;
        let account = if self.settings.confine { Account::read(&ended.stderr) } else { Account::default() };
        if let Some(failure) = account.failure
            && ended.status.is_some()
        {
            return Err(io::Error::other(failure));
        }
        let followed = self.links_out.iter().filter(|(link, _)| inputs::is_followed(link));
        self.followed.extend(followed.map(|(_, target)| target.clone()));

        log::debug!("refused in the copy: {:?}", account.refusals);
        let was_stopped = account.refusals.iter().any(|refusal| matches!(refusal, Refusal::Memory(_)));
        let ended = Ended {
            status: if was_stopped { None } else { ended.status },
            stdout: self.mask.text(&ended.stdout),
            stderr: Vec::new(),
            is_cut: ended.is_cut,
            elapsed: ended.elapsed,
        };
        Ok(Ran { ended, refusals: account.refusals })
    }

    fn rules(&self) -> io::Result<Rules> {
        let mut writable = Vec::new();
        for written in &self.settings.writable {
            let place = match written.strip_prefix("~/") {
                Some(rest) => env::home().map_err(io::Error::other)?.join(rest),
                None => PathBuf::from(written),
            };
            // The kernel can open only what is there.
            if !place.exists() {
                fs::create_dir_all(&place)?;
            }
            writable.push(dunce::canonicalize(place)?);
        }
        Ok(Rules {
            own: [&self.mirror.top, &self.temporary, &self.reports, &self.cache].map(PathBuf::clone).into(),
            writable,
            private: self.home.iter().chain([&self.original]).cloned().collect(),
            network: self.settings.network,
            memory_mib: self.settings.memory,
        })
    }

    /// Those of the worktree's `files` to which the last run gave other content.
    pub fn rewritten(&self, files: &[String]) -> Vec<String> {
        let is_rewritten = |path: &&String| {
            let path = platform::name_path(path);
            let Some(node @ Node::File(file)) = self.plan.get(&self.original.join(&path)) else { return false };
            let copy = self.root.join(path);
            let is_untouched = copy.symlink_metadata().is_ok_and(|found| self.manifest.is_right(node, &found));
            !is_untouched && fs::read(copy).ok() != fs::read(&file.from).ok()
        };
        files.iter().filter(is_rewritten).cloned().collect()
    }

    /// The bytes that builds and caches take, or None if that is too many to keep.
    pub fn build_bytes(&self) -> Option<u64> {
        let mut room = BUILD_BYTES;
        let mut builds = vec![self.cache.clone()];
        self.plan.walk(&self.mirror.top, Packages::Included, &mut |folder, name, node| {
            if matches!(node, Node::Build) {
                builds.push(folder.join(name));
            }
        });
        builds.iter().all(|build| plan::fits(build, &mut room)).then_some(BUILD_BYTES - room)
    }

    /// Differs if any file of the copy, a variable or a setting does. `documents` and lockgate's own folder do not count.
    pub fn fingerprint(&self, documents: &[&str]) -> u64 {
        let mut plan = self.plan.clone();
        let project = plan.folder_at(&self.original);
        for path in documents.iter().chain(&[config::FOLDER]) {
            project.set(Path::new(path), None);
        }
        let settings = serde_json::json!([env!("CARGO_PKG_VERSION"), self.settings]).to_string();
        let neighbours = inputs::neighbours(&self.plan, &self.original);
        plan::hash((&*project, neighbours, &self.mirror.copied, inputs::environment(), settings))
    }

    /// What the runs so far can have read outside the worktree. None if that cannot be known.
    pub fn outside(&self) -> Option<Outside> {
        let is_closed = self.settings.confine && !self.settings.network && self.settings.writable.is_empty();
        if !is_closed || !inputs::notes_followed_links(&self.folder) {
            return None;
        }
        // The dot folders of a home are toolchains and their caches, which change with every use. One may be a link.
        let home = self.home.as_ref().map(|home| self.mirror.of(home));
        let is_a_dot_folder = |link: &Path| {
            let in_home = home.as_ref().and_then(|home| link.strip_prefix(home).ok());
            in_home.is_some_and(|name| name.as_os_str().as_encoded_bytes().starts_with(b"."))
        };
        let is_a_tool = |place: &PathBuf| {
            place.is_dir() && self.links_out.iter().any(|(link, target)| target == place && is_a_dot_folder(link))
        };
        let mut places: Vec<PathBuf> = self.followed.iter().filter(|place| !is_a_tool(place)).cloned().collect();
        let imported = std::env::var_os("PYTHONPATH").unwrap_or_default();
        places.extend(std::env::split_paths(&imported).filter(|place| place.is_absolute()));
        // What is in the worktree is in the fingerprint, but for the environments themselves.
        let mut environments = Vec::new();
        self.plan.walk(Path::new("/"), Packages::Skipped, &mut |folder, name, _| {
            if name == "pyvenv.cfg" {
                environments.push(folder.to_owned());
            }
        });
        places.extend(environments.iter().flat_map(|venv| plan::package_places(venv)));
        places
            .retain(|place| !place.starts_with(&self.original) || environments.iter().any(|it| place.starts_with(it)));
        Outside::of(places)
    }

    fn tidy(&self) -> io::Result<()> {
        if self.build_bytes().is_none() {
            disk::remove(&self.cache)?;
            return place::clear(&self.folder);
        }
        let mut kept = Manifest::default();
        self.manifest.tidy(&self.mirror.top, &self.plan, &mut kept)?;
        kept.save(&self.folder.join(MANIFEST))?;
        disk::remove(&self.reports)?;
        place::remove_temporary(&self.folder)
    }
}

/// The credentials that code in the copy of the worktree at `root` can know.
fn mask(plan: &Folder, root: &Path, settings: &ScratchSettings) -> Mask {
    let mut folders = BTreeSet::from([root.to_owned()]);
    if let Some(Node::Folder(project)) = plan.get(root) {
        project.walk(root, Packages::Skipped, &mut |folder, name, _| {
            if is_env_file(&name.to_string_lossy()) {
                folders.insert(folder.to_owned());
            }
        });
    }
    Mask::new(folders.iter().map(PathBuf::as_path), &settings.env)
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let Some(mut janitor) = self.janitor.take() else { return };
        // If this fails, the janitor is left to remove the whole copy.
        if self.tidy().is_ok()
            && let Some(input) = &mut janitor.stdin
        {
            _ = input.write_all(b"\n");
        }
        _ = janitor.wait();
    }
}
