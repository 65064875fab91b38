"use strict";

// The terminal profile with which the person's own terminals run through termpilot.

const vscode = require("vscode");
const { OFFERED, SYSTEM, WRITTEN } = require("./launcher");

const NOT_FOUND = "termpilot was not found, so its terminal profile cannot be used. Run `termpilot install vscode-extension` again.";

/**
 * If the offered profile is the default, writes it into the settings and makes that the default. While an
 * extension's own profile is, a window reload can open new terminals in place of the running ones, and end those.
 * @param {import("./launcher").Launcher} launcher
 */
async function writeOutIfDefault(launcher) {
  const settings = vscode.workspace.getConfiguration("terminal.integrated");
  const [profiles, chosen] = [`profiles.${SYSTEM}`, `defaultProfile.${SYSTEM}`];
  const options = settings.get(chosen) === OFFERED ? launcher.options({}) : undefined;
  if (!options) return;
  const { Global, Workspace } = vscode.ConfigurationTarget;
  const profile = { path: options.shellPath, args: options.shellArgs, env: options.env };
  await settings.update(profiles, { ...Object(settings.inspect(profiles)?.globalValue), [WRITTEN]: profile }, Global);
  await settings.update(chosen, WRITTEN, settings.inspect(chosen)?.workspaceValue === OFFERED ? Workspace : Global);
}

/** @param {import("./launcher").Launcher} launcher */
function offerProfile(launcher) {
  /** The env of each terminal that the profile has given, by which that is known when it opens. */
  const given = new WeakSet();
  writeOutIfDefault(launcher);
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration((e) => {
      if (e.affectsConfiguration("terminal.integrated.defaultProfile")) writeOutIfDefault(launcher);
    }),
    vscode.window.registerTerminalProfileProvider("termpilot.shell", {
      provideTerminalProfile() {
        const options = launcher.options({});
        if (!options?.env) throw new Error(NOT_FOUND);
        given.add(options.env);
        return new vscode.TerminalProfile(options);
      },
    }),
    // For an extension's profile, the editor does not open a closed panel by itself.
    vscode.window.onDidOpenTerminal((terminal) => {
      if ("env" in terminal.creationOptions && given.has(Object(terminal.creationOptions.env))) terminal.show();
    }),
  );
}

module.exports = { offerProfile };
