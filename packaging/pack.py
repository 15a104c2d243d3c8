"""pack.py OUT WHEEL...: packs the program in each wheel for npm and for Claude Code. `.ci/package` lists what it writes."""

import base64
import gzip
import hashlib
import io
import json
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLUGIN = ROOT / "crates/lockgate-hosts/plugin"
MANIFEST = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_bytes())
VERSION = MANIFEST["version"]

# Node's name for each platform, and how the name of its wheel ends.
PLATFORMS = {
    "linux-x64": r"linux.*_x86_64",
    "linux-arm64": r"linux.*_aarch64",
    "darwin-x64": r"macosx.*_x86_64",
    "darwin-arm64": r"macosx.*_arm64",
    "win32-x64": r"win_amd64",
}


def as_json(value):
    return (json.dumps(value, indent=2) + "\n").encode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def program_in(wheel):
    """The wheel's platform, and its program's file name and bytes."""
    platforms = [name for name, ending in PLATFORMS.items() if re.search(ending + r"\.whl$", wheel.name)]
    if not platforms:
        sys.exit(f"{wheel.name} is for none of these platforms: {', '.join(PLATFORMS)}")
    with zipfile.ZipFile(wheel) as archive:
        (path,) = (name for name in archive.namelist() if ".data/scripts/" in name)
        return platforms[0], Path(path).name, archive.read(path)


def pack(out, name, fields, files):
    """Writes an npm package, the same bytes for the same files, and gives the hash by which a lock file pins it."""
    manifest = {"name": name, **{key: MANIFEST[key] for key in ("version", "description", "license")}, **fields}
    licences = {path.name: path.read_bytes() for path in ROOT.glob("LICENSE-*")}
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w") as archive:
        for path, content in sorted({"package.json": as_json(manifest), **licences, **files}.items()):
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size, entry.mode = len(content), 0o755 if path.startswith("bin/") else 0o644
            archive.addfile(entry, io.BytesIO(content))
    packed = gzip.compress(plain.getvalue(), compresslevel=6, mtime=0)
    write(out / f"{name.lstrip('@').replace('/', '-')}-{VERSION}.tgz", packed)
    return "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode()


def write_lock(folder, packages):
    """Claude Code runs `npm ci` in a plugin that has these files. The hashes let it install these programs and no others."""
    root = {"name": "lockgate-plugin", "version": VERSION, "optionalDependencies": dict.fromkeys(packages, VERSION)}
    locked = {f"node_modules/{name}": {"version": VERSION, "optional": True, **it} for name, it in packages.items()}
    lock = {"name": root["name"], "version": VERSION, "lockfileVersion": 3, "packages": {"": root, **locked}}
    write(folder / "package.json", as_json({**root, "private": True}))
    write(folder / "package-lock.json", as_json(lock))


def write_marketplace(folder, path, program):
    """Claude Code loads a marketplace that is a folder in place and installs nothing there, so this one has the program."""
    if folder.exists():
        shutil.rmtree(folder)
    shutil.copytree(PLUGIN, folder / "plugin", ignore=shutil.ignore_patterns("evals", "package*.json", "node_modules"))
    listing = json.loads((ROOT / ".claude-plugin/marketplace.json").read_bytes())
    listing["plugins"][0]["source"] = "./plugin"
    write(folder / ".claude-plugin/marketplace.json", as_json(listing))
    write(folder / "plugin" / path, program)
    (folder / "plugin" / path).chmod(0o755)


def main(out, *wheels):
    packages = {}
    for wheel in wheels:
        platform, file, program = program_in(wheel)
        name, (system, processor) = f"@lockgate/{platform}", platform.split("-")
        limits = {"os": [system], "cpu": [processor]}
        # Yarn would keep the program in a zip file, where it cannot be started.
        integrity = pack(out, name, {**limits, "preferUnplugged": True}, {f"bin/{file}": program})
        packages[name] = {"integrity": integrity, **limits}
        if len(wheels) == 1:
            write_marketplace(out / "claude-plugin", f"node_modules/{name}/bin/{file}", program)
    fields = {
        "bin": {"lockgate": "bin/lockgate.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"@lockgate/{platform}": VERSION for platform in PLATFORMS},
    }
    files = {"bin/lockgate.js": ROOT / "packaging/lockgate.js", "README.md": ROOT / "README.md"}
    pack(out, "lockgate", fields, {path: file.read_bytes() for path, file in files.items()})
    write_lock(out / "plugin-lock", packages)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
