// Checks a release's server.json against the MCP registry's schema, and against the bundle that it lists.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";

const [schemaFile, listingFile, bundle] = process.argv.slice(2).map((path) => readFileSync(path));
const schema = JSON.parse(schemaFile.toString());
const listing = JSON.parse(listingFile.toString());

const validate = new AjvJsonSchemaValidator().getValidator(schema);
assert.equal(validate(listing).errorMessage, undefined);
assert.equal(validate({ ...listing, name: "no namespace" }).valid, false);
assert.equal(listing.$schema, schema.$id);
assert.equal(listing.packages[0].fileSha256, createHash("sha256").update(bundle).digest("hex"));
console.log(`${listing.name} ${listing.version} is valid`);
