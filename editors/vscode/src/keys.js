"use strict";

const fs = require("node:fs");

/** Linux moves a tty's access time only in steps of eight seconds, so it must be set back by more. */
const SET_BACK = 10_000;

/**
 * Tells whether a shell has read any keys since its prompt appeared, which the editor does not.
 * Reading from a tty moves its access time. So that is set back at a prompt, and looked at later.
 */
class KeyWatch {
  /** The path of the tty, once it is known. */
  tty = "";
  /** @type {number | undefined} */
  #accessed;

  start() {
    try {
      fs.utimesSync(this.tty, new Date(Date.now() - SET_BACK), fs.statSync(this.tty).mtime);
      this.#accessed = fs.statSync(this.tty).atimeMs;
    } catch {
      this.stop(); // it has closed, or is not ours to change
    }
  }

  stop() {
    this.#accessed = undefined;
  }

  /** False can also mean that it is not known. */
  sawKeys() {
    return this.#accessed !== undefined && fs.statSync(this.tty, { throwIfNoEntry: false })?.atimeMs !== this.#accessed;
  }
}

module.exports = { KeyWatch };
