//! Installing the embedded plugin, through Claude Code's own plugin commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, DirEntry, include_dir};
use lockgate_core::text;
use lockgate_system::env;
use lockgate_system::process::Program;
use lockgate_system::progress::Progress;
use serde_json::{Value, json};

use crate::{kept, string};
use lockgate_system::{files, platform};

static PLUGIN: Dir = include_dir!("$CARGO_MANIFEST_DIR/plugin");

/// The marketplace on this machine. The repository's own is called `lockgate`.
const MARKETPLACE: &str = "lockgate-local";
const ID: &str = "lockgate@lockgate-local";

/// The plugin's evals, and how the repository's plugin gets and finds a program.
const NOT_UNPACKED: [&str; 4] = ["evals", "package.json", "package-lock.json", "hooks/run.sh"];

pub struct Plugin {
    pub name: String,
    /// `name@marketplace`.
    pub id: String,
    pub folder: PathBuf,
    /// Installed by the user for all projects, and not by one project's settings.
    is_users: bool,
}

/// The plugins that are installed in Claude Code.
pub fn plugins() -> Vec<Plugin> {
    let record = json_file(&super::folder().unwrap_or_default().join("plugins/installed_plugins.json"));
    let plugin = |(id, installs): (&String, &Value)| {
        let folder = installs[0]["installPath"].as_str()?.into();
        let is_users = installs.as_array()?.iter().any(|install| install["scope"] == "user");
        Some(Plugin { name: id.split('@').next()?.into(), id: id.clone(), folder, is_users })
    };
    record["plugins"].as_object().into_iter().flatten().filter_map(plugin).collect()
}

pub fn installed() -> Option<String> {
    let settings = json_file(&super::folder().ok()?.join("settings.json"));
    let is_on = |plugin: &Plugin| plugin.name == "lockgate" && settings["enabledPlugins"][&plugin.id] != false;
    let plugin = plugins().into_iter().filter(is_on).min_by_key(|plugin| plugin.id != ID)?;
    // The host loads a marketplace that is a folder in place.
    let folder = if plugin.id == ID { marketplace().ok()?.join("plugin") } else { plugin.folder };
    Some(string(&json_file(&folder.join(".claude-plugin/plugin.json"))["version"]))
        .filter(|version| !version.is_empty())
}

pub fn install() -> Result<String> {
    let (claude, folder) = (program()?, marketplace()?);
    unpack(&folder, &kept::program()?)?;
    // The host loads one plugin of a name. A copy that a project asks for is the team's, and stays.
    for other in plugins().iter().filter(|plugin| plugin.name == "lockgate" && plugin.id != ID && plugin.is_users) {
        plugin_command(&claude, &["uninstall", &other.id])?;
    }
    let was_there = plugins().iter().any(|plugin| plugin.id == ID);
    plugin_command(&claude, &["marketplace", "add", &folder.to_string_lossy()])?;
    plugin_command(&claude, &["install", ID])?;
    if was_there {
        plugin_command(&claude, &["update", ID])?;
    }
    if installed().is_none() {
        plugin_command(&claude, &["enable", ID])?;
    }
    let done = if was_there { "upgraded" } else { "installed" };
    Ok(format!("Claude Code: the plugin is {done}. Start a new conversation in a project, and type /lockgate:init."))
}

pub fn remove() -> Result<String> {
    let folder = marketplace()?;
    let (ours, projects): (Vec<_>, Vec<_>) =
        plugins().into_iter().filter(|plugin| plugin.name == "lockgate").partition(|plugin| plugin.is_users);
    for plugin in &ours {
        plugin_command(&program()?, &["uninstall", &plugin.id])?;
    }
    if json_file(&super::folder()?.join("plugins/known_marketplaces.json")).get(MARKETPLACE).is_some() {
        plugin_command(&program()?, &["marketplace", "remove", MARKETPLACE])?;
    }
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("{} cannot be removed", folder.display()))?;
    }
    let done = if ours.is_empty() { "was not installed" } else { "is removed" };
    let left = projects.first().map(|plugin| {
        format!(
            " A project's settings ask for their own copy. To switch that off for yourself, run `claude plugin disable {} \
             --scope local` there.",
            plugin.id
        )
    });
    Ok(format!("Claude Code: the plugin {done}.{}", left.unwrap_or_default()))
}

/// Whether `setup` has written the plugin, and has not removed it since.
pub fn is_unpacked() -> bool {
    marketplace().is_ok_and(|folder| folder.exists())
}

/// The line that lets the agent's shell find this program. It comes before any other lockgate, so that the agent and the
/// hooks have one version, unless its folder is a shared one, whose other programs must not come first.
pub fn path_line() -> Result<String> {
    let own = std::env::current_exe()?;
    let Some(folder) = own.parent().and_then(Path::to_str) else { return Ok(String::new()) };
    let is_alone = env::is_program(&kept::program()?) || own.iter().any(|part| part == "node_modules");
    let folder = shlex::try_quote(&platform::in_sh_path(folder))?.into_owned();
    Ok(if is_alone { format!("export PATH={folder}:\"$PATH\"\n") } else { format!("export PATH=\"$PATH\":{folder}\n") })
}

fn marketplace() -> Result<PathBuf> {
    Ok(std::path::absolute(env::data_folder()?)?.join("claude-plugin"))
}

/// Writes a marketplace with the plugin, whose hooks start `binary` with no shell. They name it in full: an IDE's `PATH`
/// may lack it.
fn unpack(folder: &Path, binary: &Path) -> Result<()> {
    let plugin = folder.join("plugin");
    if plugin.exists() {
        fs::remove_dir_all(&plugin).with_context(|| format!("{} cannot be replaced", plugin.display()))?;
    }
    let mut entries: Vec<&DirEntry> = PLUGIN.entries().iter().collect();
    while let Some(entry) = entries.pop() {
        if NOT_UNPACKED.iter().any(|name| entry.path() == Path::new(name)) {
            continue;
        }
        entries.extend(entry.children());
        if let Some(file) = entry.as_file() {
            files::replace(&plugin.join(file.path()), file.contents())?;
        }
    }
    let path = plugin.join("hooks/hooks.json");
    let mut hooks = json_file(&path);
    let groups = hooks["hooks"].as_object_mut().into_iter().flat_map(|events| events.values_mut());
    for group in groups.filter_map(Value::as_array_mut).flatten() {
        for hook in group["hooks"].as_array_mut().into_iter().flatten() {
            (hook["command"], hook["args"]) = (json!(binary), json!(["hook", "claude"]));
        }
    }
    files::replace(&path, serde_json::to_vec_pretty(&hooks)?)?;
    let listing = json!({
        "name": MARKETPLACE,
        "description": "Written by `lockgate setup`",
        "owner": {"name": "lockgate"},
        "plugins": [{"name": "lockgate", "source": "./plugin"}],
    });
    files::replace(&folder.join(".claude-plugin/marketplace.json"), serde_json::to_vec_pretty(&listing)?)
}

fn program() -> Result<PathBuf> {
    which::which("claude").context("`claude` is not on PATH. Install Claude Code, then run this again")
}

fn plugin_command(claude: &Path, arguments: &[&str]) -> Result<()> {
    let line = format!("claude plugin {}", arguments.join(" "));
    let _progress = Progress::show(&line);
    let ended = Program::new(claude).arg("plugin").args(arguments).run(Duration::from_secs(120))?;
    let said = text::line(&text::decode(&[ended.stdout, ended.stderr].concat()), 600);
    ensure!(ended.status.is_some_and(|status| status.success()), "`{line}` failed: {said}");
    Ok(())
}

/// Null for a file that is missing or cannot be read.
fn json_file(path: &Path) -> Value {
    files::document(path).ok().flatten().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}
