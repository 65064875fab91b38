"use strict";

// Starts shells through `termpilot shell`, which sees all of their output.

const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");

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

/** Returns the arguments and variables of the person's default profile, or else what the editor usually gives a shell. */
function defaultProfile() {
  const system = process.platform === "darwin" ? "osx" : "linux";
  const settings = vscode.workspace.getConfiguration("terminal.integrated");
  /** @type {Record<string, {args?: string[] | string, env?: Record<string, string | null>} | null>} */
  const profiles = settings.get(`profiles.${system}`, {});
  const profile = profiles[settings.get(`defaultProfile.${system}`, "")];
  return { args: profile?.args ?? (system === "osx" ? ["-l"] : []), env: profile?.env ?? {} };
}

class Launcher {
  #dir;
  #installer;

  /** @param {vscode.ExtensionContext} context */
  constructor(context) {
    this.#dir = context.globalStorageUri.fsPath;
    // `termpilot install vscode-extension` adds this file, with its own path.
    const file = context.asAbsolutePath("program.txt");
    this.#installer = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
  }

  /**
   * Returns the options for a terminal whose shell runs through termpilot, or undefined if that program is not there.
   * @param {{Program?: string, Shell?: string, Env?: Record<string, string>}} request
   * @returns {vscode.TerminalOptions | undefined}
   */
  options({ Program, Shell, Env = {} }) {
    const program = [Program, this.#installer].find(canRun);
    const shell = Shell ?? vscode.env.shell;
    if (!program || !path.isAbsolute(shell) || path.basename(shell) === "termpilot") return undefined;
    const profile = Shell ? { args: [], env: {} } : defaultProfile();
    /** @type {Record<string, string | null>} */
    const env = { ...profile.env, ...Env, TERMPILOT_KEEP: Object.keys(Env).join(" ") };
    if (process.env.TERMPILOT_HOME) env.TERMPILOT_HOME = process.env.TERMPILOT_HOME;
    return { shellPath: this.#script(program, shell), shellArgs: profile.args, env };
  }

  /**
   * Returns the path of a script that runs a shell through termpilot. It has the shell's own
   * name, since the editor goes by that to add the arguments for its shell integration.
   * @param {string} program
   * @param {string} shell
   */
  #script(program, shell) {
    const text = `#!/bin/sh
[ ! -x ${quote(program)} ] || exec ${quote(program)} shell --for-editor ${quote(shell)} "$@"
exec ${quote(shell)} "$@"
`;
    const script = path.join(this.#dir, createHash("sha256").update(text).digest("hex").slice(0, 12), path.basename(shell));
    if (!fs.existsSync(script)) {
      fs.mkdirSync(path.dirname(script), { recursive: true });
      const draft = `${script}.${process.pid}`; // another window may be about to run it
      fs.writeFileSync(draft, text, { mode: 0o700 });
      fs.renameSync(draft, script);
    }
    return script;
  }

  /** Offers the terminal profile that package.json declares. */
  offerProfile() {
    return vscode.window.registerTerminalProfileProvider("termpilot.shell", {
      provideTerminalProfile: () => {
        const options = this.options({});
        if (!options) vscode.window.showWarningMessage("termpilot was not found, so this is a plain terminal. Run `termpilot install vscode-extension` again.");
        return new vscode.TerminalProfile(options ?? { shellPath: vscode.env.shell });
      },
    });
  }
}

module.exports = { Launcher };
