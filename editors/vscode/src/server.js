"use strict";

// The other side of this protocol, and its description, is Go's package rpc.

const { createHash } = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");
const os = require("node:os");
const path = require("node:path");
const { json } = require("node:stream/consumers");

const PROTOCOL = "1";
const MAX_REQUEST = 4 << 20;
const MAX_RUN_DIR = 72;

/** There is no such terminal. */
class Gone extends Error {}

/** Returns termpilot's directory for sockets, by the same rule as Go's package home. */
function runDirectory() {
  const usual = process.platform === "darwin" ? "~/Library/Application Support/termpilot" : "~/.local/state/termpilot";
  const state = path.resolve((process.env.TERMPILOT_HOME || usual).replace(/^~(?=\/|$)/, () => os.homedir()));
  const dir = path.join(state, "run");
  if (Buffer.byteLength(dir) <= MAX_RUN_DIR) return dir;
  return `/tmp/termpilot-${os.userInfo().uid}-${createHash("sha256").update(state).digest("hex").slice(0, 16)}`;
}

/**
 * Serves calls on this window's socket.
 * @param {Record<string, (request: any) => unknown>} calls
 */
function serve(calls) {
  const dir = runDirectory();
  fs.mkdirSync(dir, { recursive: true, mode: 0o700 });
  const stat = fs.lstatSync(dir);
  if (!stat.isDirectory() || stat.uid !== os.userInfo().uid || (stat.mode & 0o077) !== 0) {
    throw new Error(`${dir} must be a directory of yours with mode 700`);
  }
  const socket = path.join(dir, `vscode-${process.pid}.sock`);
  fs.rmSync(socket, { force: true });

  const server = http.createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    response.setHeader("Termpilot-Protocol", PROTOCOL);
    const method = (request.url ?? "").slice(1);
    try {
      if (request.headers["termpilot-protocol"] !== PROTOCOL || !Object.hasOwn(calls, method)) {
        response.writeHead(426).end();
      } else if (Number(request.headers["content-length"]) <= MAX_REQUEST) {
        response.end(JSON.stringify((await calls[method](await json(request))) ?? {}));
      } else {
        throw new Error("the request is too long");
      }
    } catch (error) {
      response.writeHead(error instanceof Gone ? 404 : 500).end(error instanceof Error ? error.message : "");
    }
  });
  server.listen(socket);
  return {
    dispose() {
      server.close();
      server.closeAllConnections();
    },
  };
}

module.exports = { Gone, serve };
