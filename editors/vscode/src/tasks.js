"use strict";

const { setTimeout: delay } = require("node:timers/promises");
const vscode = require("vscode");

/** How many exit codes are kept. */
const LIMIT = 200;
/** How late the editor may report a task's end, in milliseconds. */
const END_LIMIT = 1500;

/** @param {number} pid */
function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The exit codes of tasks. A task's terminal stays open after its process, and does not tell how that ended. */
class Tasks {
  /** @type {Map<vscode.TaskExecution, number>} the process id of each that is running */
  #running = new Map();
  /** @type {Map<number, number | undefined>} by process id */
  #exitCodes = new Map();

  /** @param {vscode.Disposable[]} subscriptions */
  constructor(subscriptions) {
    subscriptions.push(
      vscode.tasks.onDidStartTaskProcess(({ execution, processId }) => this.#running.set(execution, processId)),
      vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
        const pid = this.#running.get(execution);
        this.#running.delete(execution);
        if (pid) this.#exitCodes.set(pid, exitCode);
        for (const oldest of [...this.#exitCodes.keys()].slice(0, -LIMIT)) this.#exitCodes.delete(oldest);
      }),
    );
  }

  /**
   * Returns undefined unless the process was a task's, and has ended.
   * @param {number} pid
   */
  async exitCode(pid) {
    const deadline = Date.now() + END_LIMIT;
    while ([...this.#running.values()].includes(pid) && !isAlive(pid) && Date.now() < deadline) await delay(20);
    return this.#exitCodes.get(pid);
  }
}

module.exports = { Tasks };
