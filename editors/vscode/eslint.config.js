const js = require("@eslint/js");

module.exports = [
  js.configs.recommended,
  // The type checker knows Node's globals, and reports any name that is not defined.
  { languageOptions: { sourceType: "commonjs" }, rules: { "no-undef": "off" } },
];
