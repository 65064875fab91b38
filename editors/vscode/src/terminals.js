"use strict";

const { setTimeout: delay } = require("node:timers/promises");
const vscode = require("vscode");
const { Gone } = require("./server");
const { Tasks } = require("./tasks");
const { Tracked } = require("./tracked");

/** How long a new terminal may take to start, and to gain shell integration, in milliseconds. */
const START_LIMIT = 8000;

/** The terminals of this window. Its public methods are the calls that termpilot makes. */
class Terminals {
  /** @type {Map<vscode.Terminal, Tracked>} */
  #tracked = new Map();
  /** @type {vscode.Disposable | undefined} the subscription to all output, where that is granted */
  #everything;
  #started = Date.now();
  /** When this window last got or lost the keyboard. */
  #focusChanged = 0;
  #launcher;
  #tasks;

  /**
   * @param {vscode.Disposable[]} subscriptions
   * @param {import("./launcher").Launcher} launcher
   */
  constructor(subscriptions, launcher) {
    const { window, workspace } = vscode;
    this.#launcher = launcher;
    this.#tasks = new Tasks(subscriptions);
    let { focused } = window.state;
    this.#chooseLevel();
    for (const terminal of window.terminals) this.#track(terminal).ring.clipped = true;
    subscriptions.push(
      { dispose: () => this.#everything?.dispose() },
      workspace.onDidChangeConfiguration((e) => e.affectsConfiguration("termpilot") && this.#chooseLevel()),
      window.onDidChangeWindowState((state) => {
        if (state.focused !== focused) this.#focusChanged = Date.now();
        focused = state.focused;
      }),
      window.onDidChangeTerminalShellIntegration((e) => this.#tracked.get(e.terminal)?.integrated()),
      window.onDidOpenTerminal((terminal) => this.#track(terminal)),
      window.onDidCloseTerminal((terminal) => this.#tracked.delete(terminal)),
      window.onDidStartTerminalShellExecution((e) => this.#everything || this.#track(e.terminal).started(e.execution)),
      window.onDidEndTerminalShellExecution((e) => this.#tracked.get(e.terminal)?.ended(e)),
    );
  }

  #chooseLevel() {
    this.#everything?.dispose();
    this.#everything = undefined;
    for (const tracked of this.#tracked.values()) tracked.ring.clipped = true;
    if (!vscode.workspace.getConfiguration("termpilot").get("fullCapture")) return;
    try {
      this.#everything = vscode.window.onDidWriteTerminalData((e) => e.terminal.exitStatus || this.#track(e.terminal).write(e.data));
    } catch {
      // The function exists whether or not the proposal is granted; only subscribing tells.
    }
  }

  /** @param {vscode.Terminal} terminal */
  #track(terminal) {
    const tracked = this.#tracked.get(terminal) ?? new Tracked(terminal);
    this.#tracked.set(terminal, tracked);
    return tracked;
  }

  /** @param {string} id */
  #find(id) {
    const found = [...this.#tracked.values()].find((tracked) => id !== "" && tracked.id === id);
    if (!found) throw new Gone();
    return found;
  }

  /** @param {Tracked} tracked */
  async #describe(tracked) {
    await tracked.refresh();
    const { id, pid, terminal, lastActivity } = tracked;
    return {
      ID: id,
      Name: terminal.name,
      PID: pid,
      LastActivity: lastActivity,
      Full: this.#everything !== undefined,
      Active: terminal === vscode.window.activeTerminal,
      ExitCode: await this.#tasks.exitCode(pid),
    };
  }

  async list() {
    const all = [...this.#tracked.values()].filter((tracked) => tracked.id);
    return {
      Started: this.#started,
      Focused: vscode.window.state.focused,
      FocusChanged: this.#focusChanged,
      Full: this.#everything !== undefined,
      Terminals: await Promise.all(all.map((tracked) => this.#describe(tracked))),
    };
  }

  /** @param {{ID: string}} request */
  async read({ ID }) {
    const tracked = this.#find(ID);
    return { ...(await this.#describe(tracked)), Output: tracked.ring.read(), Clipped: tracked.ring.clipped };
  }

  /** @param {{ID: string, Data: string}} request */
  send({ ID, Data }) {
    this.#find(ID).terminal.sendText(Data, false);
  }

  /** @param {{ID: string} & Parameters<Tracked["execute"]>[0]} request */
  execute(request) {
    return this.#find(request.ID).execute(request);
  }

  /**
   * Opens a terminal. Without Focus it is not shown, so that the keyboard stays where it is.
   * Program is the termpilot to run its shell through, or "" for the one that installed the extension.
   * @param {{Name?: string, Shell?: string, Dir?: string, Env: Record<string, string>, Focus?: boolean, Program: string}} request
   */
  async open({ Name, Shell, Dir, Env, Focus, Program }) {
    const wrapped = this.#launcher.options({ Program, Shell, Env });
    const terminal = vscode.window.createTerminal({ name: Name, cwd: Dir, ...(wrapped ?? { shellPath: Shell, env: Env }) });
    const tracked = this.#track(terminal);
    if (Focus) terminal.show();
    const deadline = Date.now() + START_LIMIT;
    const ready = () => tracked.id !== "" && Boolean(wrapped ?? this.#everything ?? terminal.shellIntegration);
    while (!ready() && !terminal.exitStatus && Date.now() < deadline) await delay(20);
    if (tracked.id === "" || terminal.exitStatus) {
      terminal.dispose();
      throw new Error("the editor could not start the shell");
    }
    return { ...(await this.#describe(tracked)), Wrapped: wrapped !== undefined };
  }

  /** @param {{ID: string}} request */
  async close({ ID }) {
    const { terminal } = this.#find(ID);
    terminal.dispose();
    const deadline = Date.now() + START_LIMIT;
    while (this.#tracked.has(terminal) && Date.now() < deadline) await delay(20);
    if (this.#tracked.has(terminal)) throw new Error("the editor kept the terminal open");
  }
}

module.exports = { Terminals };
