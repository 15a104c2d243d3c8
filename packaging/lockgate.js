#!/usr/bin/env node
// The `lockgate` command of the npm package: it starts the program in this platform's package. Hooks never come this way.
"use strict";
const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { optionalDependencies } = require("../package.json");

function fail(message) {
  console.error(`lockgate: ${message}`);
  process.exit(1);
}

function program() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `@lockgate/${platform}`;
  if (!(name in optionalDependencies)) fail(`there is no package for ${platform}. Build lockgate with cargo.`);
  try {
    return require.resolve(`${name}/bin/lockgate${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    fail(`the package ${name}, which has the program, is missing. Install it too, and do not omit optional dependencies.`);
  }
}

const child = spawn(program(), process.argv.slice(2), { stdio: "inherit" });
// The terminal sends Ctrl-C to the program too, which is left to end in its own time.
process.on("SIGINT", () => {});
for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("error", (error) => fail(`the program cannot be started: ${error.message}`));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
