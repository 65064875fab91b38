"use strict";

// Starts shells through `termpilot shell`, which sees all of their output.

const { createHash } = require("node:crypto");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

/** How the editor's settings name this operating system. */
const SYSTEM = process.platform === "darwin" ? "osx" : "linux";
const HASH_LENGTH = 12;

/** @param {string} word */
function quote(word) {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {string | undefined} program */
function canRun(program) {
  try {
    fs.accessSync(program ?? "", fs.constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The title in package.json. */
const OFFERED = "termpilot";
/** The name of the same profile, written out in the person's settings. */
const WRITTEN = "termpilot shell";
/** The key under which the last default profile that was neither of those is remembered. */
const THEIRS = "lastDefaultProfile";

/** @returns {string} */
function defaultName() {
  return vscode.workspace.getConfiguration("terminal.integrated").get(`defaultProfile.${SYSTEM}`, "");
}

class Launcher {
  #dir;
  #installer;
  #memory;

  /** @param {vscode.ExtensionContext} context */
  constructor(context) {
    this.#dir = context.globalStorageUri.fsPath;
    // `termpilot install vscode-extension` adds this file, with its own path.
    const file = context.asAbsolutePath("program.txt");
    this.#installer = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
    this.#memory = context.globalState;
    this.#noteDefault();
    context.subscriptions.push(
      vscode.window.onDidOpenTerminal((terminal) => this.#opened(terminal)),
      vscode.env.onDidChangeShell(() => this.#noteDefault()),
      vscode.workspace.onDidChangeConfiguration((e) => e.affectsConfiguration("terminal.integrated.defaultProfile") && this.#noteDefault()),
    );
  }

  /** Remembers the default profile unless it is termpilot's, so that its settings outlast the choice of that. */
  #noteDefault() {
    const name = defaultName();
    if (name !== OFFERED && name !== WRITTEN) this.#memory.update(THEIRS, { name, shell: vscode.env.shell });
  }

  /**
   * Returns the default profile that termpilot's has just taken the place of, if it has.
   * @returns {{name: string, shell: string} | undefined}
   */
  #replaced() {
    return defaultName() === OFFERED ? this.#memory.get(THEIRS) : undefined;
  }

  /** Returns the arguments and variables of the person's default profile, or else what the editor usually gives a shell. */
  #defaultProfile() {
    const settings = vscode.workspace.getConfiguration("terminal.integrated");
    /** @type {Record<string, {args?: string[] | string, env?: Record<string, string | null>} | null>} */
    const profiles = settings.get(`profiles.${SYSTEM}`, {});
    const profile = profiles[this.#replaced()?.name ?? defaultName()];
    return { args: profile?.args ?? (SYSTEM === "osx" ? ["-l"] : []), env: profile?.env ?? {} };
  }

  /**
   * Returns the options for a terminal whose shell runs through termpilot, or undefined if that program is not there.
   * @param {{Program?: string, Shell?: string, Env?: Record<string, string>}} request
   * @returns {vscode.TerminalOptions | undefined}
   */
  options({ Program, Shell, Env = {} }) {
    const program = [Program, this.#installer].find(canRun);
    if (!program) return undefined;
    const profile = Shell ? { args: [], env: {} } : this.#defaultProfile();
    /** @type {Record<string, string | null>} */
    const env = { ...profile.env, ...Env };
    if (Object.keys(Env).length > 0) env.TERMPILOT_KEEP = Object.keys(Env).join(" ");
    if (process.env.TERMPILOT_HOME) env.TERMPILOT_HOME = process.env.TERMPILOT_HOME;
    return { shellPath: this.#script(program, Shell ?? this.#defaultShell()), shellArgs: profile.args, env };
  }

  /**
   * Returns the path of a script that runs a shell through termpilot. That ends in the shell's own
   * path, since the editor goes by its name to add the arguments for its shell integration.
   * @param {string} program
   * @param {string} shell
   */
  #script(program, shell) {
    const text = `#!/bin/sh
# The editor runs tasks through the default profile too. Their terminals outlive them, so they are left to it.
for arg; do [ "$arg" != -c ] || exec ${quote(shell)} "$@"; done
[ ! -x ${quote(program)} ] || exec ${quote(program)} shell --for-editor ${quote(shell)} "$@"
exec ${quote(shell)} "$@"
`;
    const script = path.join(this.#dir, createHash("sha256").update(text).digest("hex").slice(0, HASH_LENGTH), shell);
    if (!fs.existsSync(script)) {
      fs.mkdirSync(path.dirname(script), { recursive: true });
      const temporary = `${script}.${process.pid}`; // another window may be about to run it
      fs.writeFileSync(temporary, text, { mode: 0o700 });
      fs.renameSync(temporary, script);
    }
    return script;
  }

  /**
   * Is called when any terminal has opened.
   * @param {vscode.Terminal} terminal
   */
  #opened(terminal) {
    const options = terminal.creationOptions;
    // A reload ends any terminal that has had no input through the editor, and termpilot's goes straight to the wrapper.
    if ("shellPath" in options && options.shellPath?.startsWith(this.#dir)) terminal.sendText("", false);
  }

  /** Returns the person's shell. The editor names none until it has found its profiles, and may then name one of our scripts. */
  #defaultShell() {
    const chosen = this.#replaced()?.shell || vscode.env.shell;
    const named = chosen.startsWith(this.#dir) ? chosen.slice(this.#dir.length + 1 + HASH_LENGTH) : chosen;
    return [named, process.env.SHELL, os.userInfo().shell].find((shell) => shell && path.basename(shell) !== "termpilot") ?? "/bin/sh";
  }
}

module.exports = { Launcher, OFFERED, SYSTEM, WRITTEN };
