"use strict";

const LIMIT = 512 * 1024;

/** The latest output of one terminal, escape codes and all. */
class Ring {
  #text = "";
  /** Whether there was output before what is held. */
  clipped = false;

  /** @param {string} data */
  write(data) {
    this.#text += data;
    if (this.#text.length <= 2 * LIMIT) return;
    // Cutting at a line's start avoids the middle of an escape sequence.
    const kept = this.#text.slice(-LIMIT);
    this.#text = Buffer.from(kept.slice(kept.indexOf("\n") + 1)).toString(); // a copy, since a slice pins its parent
    this.clipped = true;
  }

  read() {
    return this.#text;
  }
}

module.exports = { Ring };
