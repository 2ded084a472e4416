// ESLint only looks below its config, so this sits above both web/ and the tests. Its packages are the tests'.
export { default } from "./tests/browser/lint-rules.js";
