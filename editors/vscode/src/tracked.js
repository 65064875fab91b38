"use strict";

const { execFile } = require("node:child_process");
const { createHash, randomUUID } = require("node:crypto");
const { setTimeout: delay } = require("node:timers/promises");
const vscode = require("vscode");
const { KeyWatch } = require("./keys");
const { Ring } = require("./ring");

/** @typedef {vscode.Terminal} Terminal */
/** @typedef {vscode.TerminalShellExecution} Execution */

/** How long the editor may take to start a command, in milliseconds. */
const BEGIN_LIMIT = 8000;
/** How long it may take to do so after pressing Ctrl-C. */
const RESTART_LIMIT = 1500;
/** How long a command's output may still come after the editor has reported its end. */
const DRAIN_LIMIT = 1000;
/** How late the editor may report a command's end. */
const END_LIMIT = 2000;
/** How long a shell is given to show its line emptied, which the stable API does not report. */
const ECHO_TIME = 200;
/** How long after a command's end its prompt may still be reading the terminal's answers, or termpilot's own keys. */
const PROMPT_TIME = 300;
const LOST =
  "[termpilot: the editor delivered no output for this command, though there may have been some; " +
  "its termpilot profile loses none]\r\n";
const NO_INTEGRATION =
  "this terminal has no shell integration, so nothing was run; open another with bash, zsh or fish, or turn on full capture";
const MAY_BE_HALF_TYPED =
  "keys have been pressed at this prompt, so it may hold a half-typed line, which was kept. The editor does not show it: " +
  "ask the person to finish the line or press Enter, or to use the editor's termpilot profile";

/**
 * A command that is being captured by itself.
 * @typedef {object} Command
 * @property {Execution} execution
 * @property {number} began
 * @property {Promise<boolean>} drained whether any output came, once it all has
 * @property {string} [nonce] set if termpilot ran it
 * @property {string} [line] what termpilot ran
 * @property {boolean} [awaited] set until the editor reports the start of that
 * @property {string} [after] keys to press when it ends
 */

/**
 * Returns what ps prints of one field of a process, or "".
 * @param {number | undefined} pid
 * @param {string} field
 * @returns {Promise<string>}
 */
function ps(pid, field) {
  const options = { env: { LC_ALL: "C", TZ: "UTC" }, timeout: 2000 };
  const args = ["-o", `${field}=`, "-p", String(pid)];
  return new Promise((resolve) => execFile("/bin/ps", args, options, (error, text) => resolve(error ? "" : text)));
}

/**
 * Names a shell by its process and when that started, which a window reload leaves the same.
 * @param {number | undefined} pid
 */
async function identify(pid) {
  const started = await ps(pid, "lstart");
  const identity = started ? `${pid} ${started}` : randomUUID();
  return "vscode-" + createHash("sha256").update(identity).digest("hex").slice(0, 12);
}

/** One of the editor's terminals, and what has been captured of it. */
class Tracked {
  /** Empty until the terminal has a process. */
  id = "";
  pid = 0;
  ring = new Ring();
  lastActivity = Date.now();
  /** @type {Command | undefined} */
  #command;
  /** @type {WeakMap<Execution, Promise<boolean>>} */
  #readers = new WeakMap();
  #keys = new KeyWatch();
  /** @type {NodeJS.Timeout | undefined} starts to watch for keys */
  #watchSoon;

  /** @param {Terminal} terminal */
  constructor(terminal) {
    this.terminal = terminal;
    terminal.processId.then(async (pid) => {
      await this.refresh();
      this.id = await identify(pid);
      this.#keys.tty = "/dev/" + (await ps(pid, "tty")).trim();
    });
  }

  /** Finds the terminal's process again. A task that is run again gets a new one. */
  async refresh() {
    const pid = await Promise.race([this.terminal.processId, delay(0, this.pid)]);
    if (pid !== undefined && pid > 0) this.pid = pid;
  }

  /** Is called when the shell integration has changed, which it first does at the first prompt. */
  integrated() {
    if (!this.#watchSoon) this.#watchForKeys(true);
  }

  /** @param {boolean} atPrompt */
  #watchForKeys(atPrompt) {
    this.#keys.stop();
    clearTimeout(this.#watchSoon);
    if (atPrompt) this.#watchSoon = setTimeout(() => this.#keys.start(), PROMPT_TIME);
  }

  /** @param {string} data */
  write(data) {
    this.ring.write(data);
    this.lastActivity = Date.now();
  }

  /**
   * Captures a command that has started. An editor that takes a right-hand prompt for typing presses
   * Ctrl-C before termpilot's, reports that as a command too, and may mistake either for the other.
   * @param {Execution} execution
   */
  started(execution) {
    this.#watchForKeys(false);
    const command = this.#command;
    if (command?.execution === execution) {
      command.awaited = false;
    } else if (command?.awaited && Date.now() < command.began + BEGIN_LIMIT) {
      if (!execution.commandLine.value.startsWith(command.line ?? "")) return;
      Object.assign(command, { execution, drained: this.#capture(execution), awaited: false });
    } else {
      this.write(`\r\x1b[K$ ${execution.commandLine.value.replaceAll("\n", "\r\n")}\r\n`);
      this.#command = { execution, began: Date.now(), drained: this.#capture(execution) };
    }
  }

  /**
   * Runs a line, and brackets its output with termpilot's markers.
   * @param {{Line: string, Nonce: string, Before: string, After: string, LineIsEmpty?: boolean}} request
   */
  async execute({ Line, Nonce, Before, After, LineIsEmpty }) {
    await this.#outwaitLastCommand();
    const { terminal } = this;
    if (!LineIsEmpty && this.#keys.sawKeys()) throw new Error(MAY_BE_HALF_TYPED);
    // After a reload, shell integration shows itself only at the next prompt, and who has typed is forgotten.
    const needsPrompt = !terminal.shellIntegration;
    // Keys from before the prompt can have left a line too. The editor would answer that with Ctrl-C, so put it aside.
    const stashing = needsPrompt || (terminal.state.isInteractedWith && !LineIsEmpty);
    this.#watchForKeys(false);
    if (stashing && !this.#command) {
      terminal.sendText(Before, needsPrompt);
      const deadline = Date.now() + END_LIMIT;
      while (!terminal.shellIntegration && Date.now() < deadline) await delay(20);
      await vscode.commands.executeCommand("noop"); // the window, however busy or distant, has now sent the keys
      await delay(ECHO_TIME);
    }
    const integration = terminal.shellIntegration;
    if (!integration) {
      terminal.sendText(After, false);
      throw new Error(NO_INTEGRATION);
    }
    if (this.#command) {
      throw new Error("the terminal is busy with another command; nothing was run");
    }
    const execution = integration.executeCommand(Line);
    this.write(`\r\x1b[K$ ${Line}\r\n[termpilot ${Nonce}]\r\n`);
    const after = stashing ? After : undefined;
    const drained = this.#capture(execution);
    this.#command = { execution, began: Date.now(), drained, nonce: Nonce, line: Line.trim(), awaited: true, after };
  }

  /**
   * termpilot has just seen the shell at its prompt, so a command from before that
   * is over, though the editor may say so late or never. A newer one is left to stand.
   */
  async #outwaitLastCommand() {
    const command = this.#command;
    if (!command) return;
    const asked = Date.now();
    while (this.#command === command && Date.now() < asked + END_LIMIT) await delay(20);
    if (this.#command === command && command.began < asked - END_LIMIT) this.#command = undefined;
    await Promise.race([command.drained, delay(DRAIN_LIMIT)]);
    await delay(0); // for its end to be written first
  }

  /** @param {vscode.TerminalShellExecutionEndEvent} event */
  async ended({ execution, exitCode }) {
    this.#watchForKeys(true);
    const command = this.#command;
    if (command?.execution !== execution) return;
    if (command.nonce && exitCode === undefined) {
      // That may have been the editor's Ctrl-C, with the command itself still to start.
      command.awaited = true;
      await delay(RESTART_LIMIT);
      if (this.#command !== command || command.execution !== execution) return;
    }
    this.#command = undefined;
    if (!(await Promise.race([command.drained, delay(DRAIN_LIMIT, true)]))) this.write(LOST);
    this.write(command.nonce ? `\r\n[termpilot ${command.nonce} exit ${exitCode ?? "?"}]\r\n` : "\r\n");
    if (command.after && !this.terminal.exitStatus) this.terminal.sendText(command.after, false);
    if (command.after) this.#watchForKeys(true);
  }

  /**
   * Call this without awaiting anything first: output before the read is lost. An
   * execution that the editor never started comes back with the next equal line, and keeps its reader.
   * @param {Execution} execution
   */
  #capture(execution) {
    const drained = this.#readers.get(execution) ?? this.#drain(execution);
    this.#readers.set(execution, drained);
    return drained;
  }

  /** @param {Execution} execution */
  async #drain(execution) {
    let any = false;
    for await (const data of execution.read()) {
      any = true;
      this.write(data);
    }
    return any;
  }
}

module.exports = { Tracked };
