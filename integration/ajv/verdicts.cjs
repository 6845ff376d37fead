// Reads [schema file, payloads] from stdin, and writes whether Ajv finds each payload valid.
const { readFileSync } = require("node:fs");
const Ajv = require("ajv/dist/2020");

const [file, payloads] = JSON.parse(readFileSync(0, "utf8"));
// Unknown keywords are refused. `strictTypes` and `strictTuples` are only advice on style.
const ajv = new Ajv({ strictTypes: false, strictTuples: false, validateFormats: false });
const isValid = ajv.compile(JSON.parse(readFileSync(file, "utf8")));
console.log(JSON.stringify(payloads.map((payload) => isValid(payload))));
