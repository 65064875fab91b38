"use strict";

const vscode = require("vscode");

/** How many exit codes are kept. */
const LIMIT = 200;

/** The exit codes of tasks. A task's terminal stays open after its process, and does not tell how that ended. */
class Tasks {
  /** @type {WeakMap<vscode.TaskExecution, number>} */
  #pids = new WeakMap();
  /** @type {Map<number, number | undefined>} by process id */
  #exitCodes = new Map();

  /** @param {vscode.Disposable[]} subscriptions */
  constructor(subscriptions) {
    subscriptions.push(
      vscode.tasks.onDidStartTaskProcess(({ execution, processId }) => {
        this.#pids.set(execution, processId);
        this.#exitCodes.delete(processId);
      }),
      vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
        const pid = this.#pids.get(execution);
        if (pid) this.#exitCodes.set(pid, exitCode);
        for (const oldest of [...this.#exitCodes.keys()].slice(0, -LIMIT)) this.#exitCodes.delete(oldest);
      }),
    );
  }

  /** @param {number} pid */
  exitCode(pid) {
    return this.#exitCodes.get(pid);
  }
}

module.exports = { Tasks };
