"use strict";

// The extension only captures and acts. Rendering, guards and redaction are termpilot's.

const { Launcher } = require("./launcher");
const { offerProfile } = require("./profile");
const { serve } = require("./server");
const { Terminals } = require("./terminals");

/** @param {import("vscode").ExtensionContext} context */
function activate(context) {
  const launcher = new Launcher(context);
  const terminals = new Terminals(context.subscriptions, launcher);
  context.subscriptions.push(
    offerProfile(launcher),
    serve({
      list: () => terminals.list(),
      read: (request) => terminals.read(request),
      send: (request) => terminals.send(request),
      execute: (request) => terminals.execute(request),
      open: (request) => terminals.open(request),
      close: (request) => terminals.close(request),
    }),
  );
}

module.exports = { activate };
