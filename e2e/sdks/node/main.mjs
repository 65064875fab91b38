// @ts-check
// Makes the calls in ../calls.json with the official TypeScript SDK, which
// checks each result against its tool's output schema.
//
// Usage: node main.mjs BINARY HOME

import assert from "node:assert";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [binary, home] = process.argv.slice(2);
const client = new Client({ name: "typescript-sdk", version: "1" });
// The SDK adds variables of its own, so env takes them away again.
const args = ["-i", `HOME=${home}`, "PATH=/usr/bin:/bin", binary, "--backends", "pty"];
await client.connect(new StdioClientTransport({ command: "/usr/bin/env", args }));

const uncalled = new Set((await client.listTools()).tools.map((tool) => tool.name));
let id = "";
for (const template of JSON.parse(readFileSync("../calls.json", "utf8"))) {
  const call = JSON.parse(JSON.stringify(template).replaceAll("ID", id));
  let got;
  if (call.resource) {
    const [contents] = (await client.readResource({ uri: call.resource })).contents;
    got = "text" in contents ? contents.text : "";
  } else {
    const result = await client.callTool({ name: call.tool, arguments: call.arguments });
    got = JSON.stringify(result.structuredContent ?? result);
    uncalled.delete(call.tool);
  }
  assert(got.includes(call.want), `${call.tool ?? call.resource} gave ${got}`);
  id ||= JSON.parse(got).id;
}
assert.deepEqual([...uncalled], []);
await client.close();
console.log("TypeScript SDK: every tool and the resource work");
