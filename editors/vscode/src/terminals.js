"use strict";

const { setTimeout: delay } = require("node:timers/promises");
const vscode = require("vscode");
const { Gone } = require("./server");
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

  /** @param {vscode.Disposable[]} subscriptions */
  constructor(subscriptions) {
    const { window, workspace } = vscode;
    this.#chooseLevel();
    for (const terminal of window.terminals) this.#track(terminal).ring.clipped = true;
    subscriptions.push(
      { dispose: () => this.#everything?.dispose() },
      workspace.onDidChangeConfiguration((e) => e.affectsConfiguration("termpilot") && this.#chooseLevel()),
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
  #describe({ id, pid, terminal, lastActivity }) {
    return { ID: id, Name: terminal.name, PID: pid, LastActivity: lastActivity, Full: this.#everything !== undefined };
  }

  list() {
    const terminals = [...this.#tracked.values()].filter((tracked) => tracked.id).map((tracked) => this.#describe(tracked));
    return { Started: this.#started, Focused: vscode.window.state.focused, Full: this.#everything !== undefined, Terminals: terminals };
  }

  /** @param {{ID: string}} request */
  read({ ID }) {
    const tracked = this.#find(ID);
    return { ...this.#describe(tracked), Output: tracked.ring.read(), Clipped: tracked.ring.clipped };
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
   * @param {{Name?: string, Shell?: string, Dir?: string, Env: Record<string, string>, Focus?: boolean}} request
   */
  async open({ Name, Shell, Dir, Env, Focus }) {
    const terminal = vscode.window.createTerminal({ name: Name, shellPath: Shell, cwd: Dir, env: Env });
    const tracked = this.#track(terminal);
    if (Focus) terminal.show();
    const deadline = Date.now() + START_LIMIT;
    const ready = () => tracked.id !== "" && (this.#everything !== undefined || terminal.shellIntegration !== undefined);
    while (!ready() && !terminal.exitStatus && Date.now() < deadline) await delay(20);
    if (tracked.id === "" || terminal.exitStatus) {
      terminal.dispose();
      throw new Error("the editor could not start the shell");
    }
    return this.#describe(tracked);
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
